"""Files in, a case out."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from medcouncil.case import Case
from medcouncil.errors import InputError
from medcouncil.intake.text import read_text

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"}


def read_case(
    files: Sequence[str | PathLike[str]] = (),
    question: str | None = None,
    options: Sequence[str] = (),
) -> Case:
    """A case from text files and images. Without a question, the text is the question."""
    texts, images = [], []
    for path in map(Path, files):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            from medcouncil.intake.images import read_image

            images.append(read_image(path))
        elif text := read_text(path).strip():
            texts.append(text)
        else:
            raise InputError(f"{path} is empty: write the case into it, or leave it out.")
    record = "\n\n---\n\n".join(texts)
    if question is None:
        question, record = record, ""
    return Case(question=question, options=tuple(options), context=record, images=tuple(images))
