from contextlib import closing
from pathlib import Path

import pypdfium2

from medcouncil.errors import InputError
from medcouncil.intake.text import read_bytes

MAX_MEGABYTES = 500
SOFT_HYPHEN = "\ufffe"  # How PDFium marks a word that is broken over two lines.


def read_pages(path: Path) -> list[str]:
    """Each page's text. A scanned page has none."""
    try:
        with closing(pypdfium2.PdfDocument(read_bytes(path, MAX_MEGABYTES))) as document:
            pages = [page.get_textpage().get_text_range() for page in document]
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError(f"{path} is encrypted: save a copy without the password.") from None
        raise InputError(f"{path} is damaged or not a PDF: save it again.") from None
    return [page.replace("\r\n", "\n").replace(SOFT_HYPHEN, "").strip() for page in pages]
