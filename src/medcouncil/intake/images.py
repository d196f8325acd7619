from io import BytesIO
from pathlib import Path

from PIL import Image as Pillow
from PIL import ImageOps

from medcouncil.case import Image
from medcouncil.errors import InputError
from medcouncil.intake.text import read_bytes

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
MAX_MEGABYTES = 100
MAX_MEGAPIXELS = 80
LONG_EDGE = 1568  # Providers accept this size without scaling it again.


def read_image(path: Path) -> Image:
    return image_from(read_bytes(path, MAX_MEGABYTES), path)


def image_from(data: bytes, path: Path) -> Image:
    """The picture upright, at a size that models take, and without its metadata."""
    picture = opened(data, path)
    return encoded(ImageOps.exif_transpose(picture), "jpeg" if _is_photo(picture) else "png")


def opened(data: bytes, path: Path) -> Pillow.Image:
    too_large = InputError(f"{path} has over {MAX_MEGAPIXELS} megapixels: scale it down.")
    try:
        picture = Pillow.open(BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MAX_MEGAPIXELS * 1_000_000:
            raise too_large
        if not _is_photo(picture) and getattr(picture, "n_frames", 1) > 1:
            raise InputError(f"{path} holds several frames: save each one that matters as a PNG.")
        picture.load()
    except Pillow.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{path} is damaged or not an image: save it again as a PNG.") from None
    return picture


def encoded(picture: Pillow.Image, encoding: str) -> Image:
    pixels, data = _as_rgb(picture), BytesIO()
    pixels.thumbnail((LONG_EDGE, LONG_EDGE))
    pixels.save(data, encoding, quality=95)
    return Image(media_type=f"image/{encoding}", data=data.getvalue())


def _is_photo(picture: Pillow.Image) -> bool:
    # A phone's MPO is a JPEG whose further frames are previews or depth maps.
    return picture.format in ("JPEG", "MPO")


def _as_rgb(picture: Pillow.Image) -> Pillow.Image:
    if picture.mode.startswith(("I", "F")):
        # Plain conversion clips at 255, which turns a 16-bit radiograph white.
        picture = picture.convert("F")
        low, high = picture.getextrema()
        assert isinstance(low, float) and isinstance(high, float)
        picture = picture.point(lambda value: (value - low) * (255 / (high - low or 1)))
    opaque = Pillow.new("RGB", picture.size, "white")
    layer = picture.convert("RGBA")
    opaque.paste(layer, mask=layer)
    return opaque
