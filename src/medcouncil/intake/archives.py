from pathlib import Path
from zipfile import BadZipFile, ZipFile
from zlib import error as InflateError

from medcouncil.errors import InputError

MAX_UNPACKED_MEGABYTES = 500


def opened_zip(path: Path, each: bool = False) -> ZipFile:
    """The limit is on all that it holds, or on `each` file of it."""
    try:
        archive = ZipFile(path)
    except (OSError, BadZipFile) as error:
        cause = getattr(error, "strerror", None) or "damaged, encrypted or of another kind"
        raise InputError(f"Cannot read {path} ({cause}): give a readable file.") from None
    sizes = [member.file_size for member in archive.infolist()]
    if (max(sizes, default=0) if each else sum(sizes)) > MAX_UNPACKED_MEGABYTES * 1_000_000:
        archive.close()
        raise InputError(
            f"{path} unpacks to over {MAX_UNPACKED_MEGABYTES} MB: give a smaller file."
        )
    return archive


def read_member(archive: ZipFile, name: str) -> bytes:
    try:
        return archive.read(name)
    except (OSError, BadZipFile, InflateError, RuntimeError, KeyError):
        raise InputError(f"Cannot read {name} in {archive.filename}: fetch it again.") from None


def read_only_member(path: Path) -> bytes:
    with opened_zip(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files: unpack it, and name one of them.")
        return read_member(archive, names[0])
