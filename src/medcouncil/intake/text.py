import sys
from pathlib import Path

from charset_normalizer import from_bytes

from medcouncil.errors import InputError

STANDARD_INPUT = Path("-")
MAX_MEGABYTES = 20

# Formats that can pass for text, and would reach the panel as markup or noise.
DOCUMENT_SIGNATURES = (b"%PDF", b"{\\rtf", b"PK\x03\x04")


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    limit = max_megabytes * 1_000_000
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {path} ({error.strerror}): give the path of a readable file."
        ) from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than {max_megabytes} MB: give a smaller file.")
    return data


def read_text(path: Path, max_megabytes: int = MAX_MEGABYTES) -> str:
    data = read_bytes(path, max_megabytes)
    decoded = None if data.startswith(DOCUMENT_SIGNATURES) else from_bytes(data).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not plain text: save it as UTF-8 text and try again.")
    return str(decoded).replace("\r\n", "\n").replace("\r", "\n")
