from pathlib import Path
from typing import Any

from medcouncil.case import Image
from medcouncil.errors import InputError
from medcouncil.extras import optional
from medcouncil.intake.images import encoded

# Left to itself, FFmpeg would also open a playlist, and fetch what that names.
CONTAINERS = {"format_whitelist": "mov,mp4,matroska,webm,avi", "protocol_whitelist": "file"}


def read_frames(path: Path, seconds: tuple[float, ...]) -> list[Image]:
    """The frame at each time, or the last one if the video ends before it."""
    av = optional("av", "video", "Reading video")
    frames = []
    try:
        with av.open(str(path.resolve()), options=CONTAINERS) as video:
            for second in seconds:
                video.seek(int(second * av.time_base))
                frame: Any = None
                for frame in video.decode(video=0):
                    if frame.time >= second:
                        break
                frames.append(encoded(frame.to_image(), "jpeg"))
    except (av.FFmpegError, IndexError, AttributeError, TypeError):
        raise InputError(f"{path} is damaged or not a video: save it again as MP4.") from None
    return frames
