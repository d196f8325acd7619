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
    """The picture upright, at a size that models take, and without its metadata."""
    data = read_bytes(path, MAX_MEGABYTES)
    too_large = InputError(f"{path} has over {MAX_MEGAPIXELS} megapixels: scale it down.")
    try:
        picture = Pillow.open(BytesIO(data), formats=FORMATS)
        # A phone's MPO is a JPEG whose further frames are previews or depth maps.
        is_photo = picture.format in ("JPEG", "MPO")
        if picture.width * picture.height > MAX_MEGAPIXELS * 1_000_000:
            raise too_large
        if not is_photo and getattr(picture, "n_frames", 1) > 1:
            raise InputError(f"{path} holds several frames: save each one that matters as a PNG.")
        pixels = _as_rgb(ImageOps.exif_transpose(picture))
    except Pillow.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{path} is damaged or not an image: save it again as a PNG.") from None
    pixels.thumbnail((LONG_EDGE, LONG_EDGE))
    encoding, encoded = "jpeg" if is_photo else "png", BytesIO()
    pixels.save(encoded, encoding, quality=95)
    return Image(media_type=f"image/{encoding}", data=encoded.getvalue())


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
