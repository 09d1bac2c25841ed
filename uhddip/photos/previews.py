"""Pictures for a browser: 8-bit, in sRGB, and without the photo's metadata."""

import pyvips

from .photo import Photo
from .writing import to_vips


def _displayable(image: pyvips.Image) -> pyvips.Image:
    if image.get_typeof("icc-profile-data"):
        image = image.icc_transform("srgb", embedded=True, input_profile="srgb", depth=8)
    image = image.colourspace("srgb")
    return image.flatten(background=255) if image.hasalpha() else image


def overview_jpeg(photo: Photo, longest_side: int) -> bytes:
    image = to_vips(photo)
    if (scale := longest_side / max(image.width, image.height)) < 1:
        image = image.resize(max(scale, 1 / image.width), vscale=max(scale, 1 / image.height), kernel="linear")
    return _displayable(image).jpegsave_buffer(Q=90, keep="none")


def detail_png(photo: Photo, centre: tuple[float, float], width: int, height: int) -> bytes:
    """The photo's own pixels around `centre`, which is (x, y) in 0..1."""
    image = to_vips(photo)
    width, height = min(width, image.width), min(height, image.height)
    left = max(0, min(round(centre[0] * image.width - width / 2), image.width - width))
    top = max(0, min(round(centre[1] * image.height - height / 2), image.height - height))
    return _displayable(image.crop(left, top, width, height)).pngsave_buffer(compression=1, keep="none")
