"""Encodes pictures as an MP4 or a GIF. They stream to ffmpeg, so only one is in memory."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import imageio_ffmpeg
from PIL import Image

from gpucrowd.errors import GpucrowdError

# The colours are converted and tagged as HD video, which is what players assume at this size.
_MP4 = (
    "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc bt709 "
    "-c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p -movflags +faststart -f mp4"
)
_LOSSLESS = "-c:v libx264rgb -preset ultrafast -qp 0"


def write_mp4(
    path: Path, pictures: Iterable[Image.Image], size: tuple[int, int], fps: float
) -> None:
    _ffmpeg([*_raw(size, fps), *_MP4.split(), f"file:{path}"], pictures)


def write_gif(
    path: Path, pictures: Iterable[Image.Image], size: tuple[int, int], fps: float
) -> None:
    """Write a GIF. Its palette needs all the pictures, so they first go into a lossless video."""
    with tempfile.TemporaryDirectory(prefix="gpucrowd-") as folder:
        lossless, colours = f"{folder}/lossless.mov", f"{folder}/colours.png"
        _ffmpeg([*_raw(size, fps), *_LOSSLESS.split(), lossless], pictures)
        _ffmpeg(["-i", lossless, "-vf", "palettegen", colours])
        use = "paletteuse=dither=none:diff_mode=rectangle"
        _ffmpeg(["-i", lossless, "-i", colours, "-lavfi", use, "-f", "gif", f"file:{path}"])


def _raw(size: tuple[int, int], fps: float) -> list[str]:
    return f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {fps} -i -".split()


def _ffmpeg(arguments: list[str], pictures: Iterable[Image.Image] = ()) -> None:
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-xerror", "-y", *arguments]
    with tempfile.TemporaryFile() as log:
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert encoder.stdin
        try:
            with contextlib.suppress(BrokenPipeError), encoder.stdin:
                for picture in pictures:
                    encoder.stdin.write(picture.tobytes())
            encoder.wait()
        finally:
            encoder.kill()
            encoder.wait()
        if encoder.returncode:
            log.seek(0)
            said = log.read().decode(errors="replace").strip() or f"status {encoder.returncode}"
            raise GpucrowdError(f"cannot write the video: ffmpeg says: {said.splitlines()[-1]}")
