"""Writing a photo with as much of its depth, alpha and metadata as the format can hold."""

import io
from dataclasses import replace
from pathlib import Path

import pillow_heif
import pyvips
from PIL import PngImagePlugin

from ..errors import one_line
from ..files import atomic
from . import tiff
from .formats import PhotoError, check_destination
from .metadata import attach_metadata, read_metadata
from .photo import Photo

MAX_SIDES = {"jpeg": 65_500, "webp": 16_383, "avif": 16_384, "heic": 16_384}
PNG_HEADER_BYTES = 33
PNG_LEVEL = 2
SPACES = {(False, False): "b-w", (False, True): "grey16", (True, False): "srgb", (True, True): "rgb16"}


def to_vips(photo: Photo) -> pyvips.Image:
    space = SPACES[photo.pixels.shape[2] >= 3, photo.pixels.itemsize == 2]
    height, width, bands = photo.pixels.shape
    memory = photo.pixels if photo.pixels.flags.c_contiguous else photo.pixels.copy()
    image = pyvips.Image.new_from_memory(
        memory.data, width, height, bands, "ushort" if memory.itemsize == 2 else "uchar"
    )
    return attach_metadata(image.copy(interpretation=space), photo.metadata)


def write_photo(photo: Photo, path: Path, overwrite: bool = False) -> None:
    """Write in the format that `path` names. The file appears whole or not at all."""
    kind = check_destination(path, overwrite)
    if max(photo.pixels.shape[:2]) > MAX_SIDES.get(kind, 1 << 31):
        raise PhotoError(f"{path}: {kind.upper()} holds at most {MAX_SIDES[kind]} pixels a side; use PNG or TIFF")
    if kind in ("webp", "avif", "heic") and photo.pixels.shape[2] < 3:  # stored as RGB, which no grey profile fits
        photo = replace(photo, metadata=replace(photo.metadata, icc=None))
    try:
        with atomic(path) as draft:
            if kind == "tiff" and photo.metadata.exif:
                tiff.write_with_exif(encode_photo(photo, kind), photo.metadata.exif, draft)
            else:
                draft.write_bytes(encode_photo(photo, kind))
            check_destination(path, overwrite)  # another program may have got there in the meantime
    except (pyvips.Error, OSError) as error:
        raise PhotoError(f"{path}: cannot be written: {getattr(error, 'strerror', None) or one_line(error)}") from error


def encode_photo(photo: Photo, kind: str, png_level: int = PNG_LEVEL) -> bytes:
    deep = photo.pixels.itemsize == 2
    image = to_vips(photo if kind == "jpeg" else replace(photo, metadata=replace(photo.metadata, iptc=None)))
    match kind:
        case "png":
            return _encode_png(image, png_level)
        case "tiff":
            return image.tiffsave_buffer(compression="deflate", predictor="horizontal", level=2)
        case "webp":
            return image.webpsave_buffer(lossless=True, exact=True, effort=0, Q=20)
        case "avif":
            return image.heifsave_buffer(
                compression="av1", Q=92, subsample_mode="off", bitdepth=10 if deep else 8, effort=1
            )
        case "heic":
            return _encode_heic(image, deep)
    if image.hasalpha():
        image = image.flatten(background=65535 if deep else 255)
    return image.jpegsave_buffer(Q=96, subsample_mode="off")


def _encode_png(image: pyvips.Image, level: int) -> bytes:
    """libvips puts XMP in a compressed chunk, where other programs do not look for it."""
    xmp_chunk = io.BytesIO()
    if xmp := read_metadata(image).xmp:
        PngImagePlugin.putchunk(xmp_chunk, b"iTXt", b"XML:com.adobe.xmp" + bytes(5), xmp.rstrip(b"\0"))
        image.remove("xmp-data")
    png = image.pngsave_buffer(compression=level, filter="sub")
    return b"".join([png[:PNG_HEADER_BYTES], xmp_chunk.getvalue(), png[PNG_HEADER_BYTES:]])


def _encode_heic(image: pyvips.Image, deep: bool) -> bytes:
    """libvips's wheels have no HEVC encoder. It still brings the metadata up to date, by way of a one-pixel PNG."""
    finished = read_metadata(pyvips.Image.pngload_buffer(image.crop(0, 0, 1, 1).pngsave_buffer()))
    image = image.colourspace("rgb16" if deep else "srgb")
    mode = ("RGBA" if image.hasalpha() else "RGB") + (";16" if deep else "")
    encoded = io.BytesIO()
    metadata = {"exif": finished.exif, "xmp": finished.xmp, "icc_profile": finished.icc}
    pillow_heif.encode(
        mode, (image.width, image.height), bytes(image.write_to_memory()), encoded, quality=90, chroma=444, **metadata
    )
    return encoded.getvalue()
