"""Reading a photo file by its content, whatever its name: libvips for most formats, pillow-heif for HEIC."""

import io
import re
import struct
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
import pyvips
from PIL import BmpImagePlugin, PngImagePlugin
from tifftools import TifftoolsError

from . import tiff
from .formats import MAX_MEGAPIXELS, RAW_SUFFIXES, PhotoError
from .metadata import read_metadata
from .photo import Metadata, Photo

# libvips would keep the last hundred files in memory, and hand back an old picture after its file changed.
pyvips.cache_set_max(0)

LOADERS = ("jpeg", "uhdr", "png", "tiff", "webp", "heif", "gif")
NOT_A_PHOTO = "not a photo that we can read (JPEG, PNG, TIFF, WebP, AVIF or HEIC)"
RAW = "camera raw is not supported; develop it to a 16-bit TIFF first"
HDR = "HDR photos are not supported; export it as SDR first"
ANIMATION = "an animation, not a single photo"
# Code points of ITU-T H.273.
HDR_TRANSFERS = (16, 18)  # PQ, HLG
BT2020, DISPLAY_P3 = 9, 12
HDR_PROFILE = re.compile(rb"cicp\0{4}.[\x10\x12]", re.DOTALL)
# libjpeg only warns of lost data, and fills it with grey. But it also warns of these, which some cameras always cause.
HARMLESS_JPEG_WARNING = re.compile(r"extraneous bytes|Invalid SOS parameters|unknown JFIF|Unknown Adobe|bad ICC")


class _RefusalError(Exception):
    """The reason, to which `read_photo` adds the file's name."""


def read_photo(source: Path | bytes, name: str | None = None, max_megapixels: float = MAX_MEGAPIXELS) -> Photo:
    """Read a file, or a file's bytes. All that the header can show to be wrong is refused before decoding."""
    name = name or (str(source) if isinstance(source, Path) else "the photo")
    try:
        if isinstance(source, Path) and source.suffix.lower() in RAW_SUFFIXES:
            raise _RefusalError(RAW)
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            try:
                return _read(source, file, max_megapixels, "warning")
            except pyvips.Error as error:
                if not HARMLESS_JPEG_WARNING.search(str(error)):
                    raise
                return _read(source, file, max_megapixels, "truncated")
    except (_RefusalError, FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise PhotoError(f"{name}: {getattr(error, 'strerror', error)}") from error
    except (
        pyvips.Error,
        TifftoolsError,
        OSError,
        ValueError,
        EOFError,
        SyntaxError,
        RuntimeError,
        struct.error,
    ) as error:
        raise PhotoError(f"{name}: the file is damaged or cut short") from error


def _read(source: Path | bytes, file: BinaryIO, max_megapixels: float, jpeg_fail_on: str) -> Photo:
    file.seek(0)
    start = file.read(32)
    file.seek(0)
    if not start:
        raise _RefusalError("the file is empty")
    if start.startswith(b"BM"):  # some data sets use it, and libvips has no loader
        bitmap = BmpImagePlugin.BmpImageFile(file)
        _check_size(*bitmap.size, max_megapixels)
        return Photo(np.array(bitmap.convert("RGB")))
    image, loader = _open(source, start, jpeg_fail_on)
    _check_size(image.width, image.height, max_megapixels)
    metadata = read_metadata(image)
    if image.format not in ("uchar", "ushort") and image.interpretation not in ("lab", "labs"):
        raise _RefusalError(f"its samples are not 8- or 16-bit integers; {HDR}")
    if HDR_PROFILE.search(metadata.icc or b""):
        raise _RefusalError(HDR)
    if loader == "tiff":
        metadata = replace(metadata, exif=_inspect_tiff(file), iptc=None)  # its IPTC is not wrapped as JPEG's is
    elif image.get_n_pages() > 1:
        raise _RefusalError("it holds several pictures, not a single photo" if loader == "heif" else ANIMATION)
    elif loader == "png":
        _inspect_png(file)
    elif loader == "heif":
        image, metadata = _decode_heif(file, image, metadata)
    if image.interpretation not in ("srgb", "rgb16", "b-w", "grey16", "multiband"):
        image, metadata = _to_srgb(image), replace(metadata, icc=None)
    if image.bands > 4:
        raise _RefusalError("it has more channels than colour and alpha")
    already_upright = loader == "heif"  # libheif turns its own
    if not already_upright and image.get_typeof("orientation") and image.get("orientation") > 1:
        image = image.copy_memory().autorot()
    return Photo(np.atleast_3d(image.numpy()).reshape(image.height, image.width, image.bands), metadata)


def _open(source: Path | bytes, start: bytes, jpeg_fail_on: str) -> tuple[pyvips.Image, str]:
    if start[4:12] == b"ftypcrx " or start.startswith((b"FUJIFILM", b"IIRO", b"IIU\0")):
        raise _RefusalError(RAW)
    if pillow_heif.get_file_mimetype(start).endswith("sequence"):
        raise _RefusalError(ANIMATION)
    stream = (
        pyvips.Source.new_from_file(str(source)) if isinstance(source, Path) else pyvips.Source.new_from_memory(source)
    )
    if start.startswith(b"\xff\xd8"):
        # Asked by name, since the loader for gain-map JPEGs drops their XMP.
        return pyvips.Image.jpegload_source(stream, access="sequential", fail_on=jpeg_fail_on), "jpeg"
    try:
        image = pyvips.Image.new_from_source(stream, "", access="sequential", fail_on="error")
    except pyvips.Error as error:
        if start.startswith((b"\x89PNG", b"II*", b"MM\0", b"RIFF")) or pillow_heif.get_file_mimetype(start):
            raise
        raise _RefusalError(NOT_A_PHOTO) from error
    if (loader := image.get("vips-loader").partition("load")[0]) not in LOADERS:
        raise _RefusalError(NOT_A_PHOTO)
    return image, loader


def _check_size(width: int, height: int, max_megapixels: float) -> None:
    if width * height > max_megapixels * 1e6:
        raise _RefusalError(f"{width}x{height} is over the limit of {max_megapixels:g} megapixels")


def _to_srgb(image: pyvips.Image) -> pyvips.Image:
    """CMYK, through its own profile or a common press's, and Lab."""
    deep = image.format != "uchar" and image.coding == "none"
    if image.interpretation == "cmyk":
        return image.icc_transform("srgb", embedded=True, input_profile="cmyk", depth=16 if deep else 8)
    return image.colourspace("rgb16" if deep else "srgb")


def _inspect_tiff(file: BinaryIO) -> bytes | None:
    pages = tiff.read_pages(file)
    if tiff.is_raw(pages):
        raise _RefusalError(RAW)
    if not all(map(tiff.is_preview, pages[1:])):
        raise _RefusalError("it has several pages; save the one you want as its own file")
    return tiff.extract_exif(file)


def _inspect_png(file: BinaryIO) -> None:
    """libvips would give an animation's first frame, and HDR values as if they were SDR."""
    file.seek(8)
    chunks = PngImagePlugin.ChunkStream(file)
    while (chunk := chunks.read())[0] != b"IDAT":
        kind, position, length = chunk
        content = file.read(4)
        if kind == b"acTL" and int.from_bytes(content) > 1:
            raise _RefusalError(ANIMATION)
        if kind == b"cICP" and content[1] in HDR_TRANSFERS:
            raise _RefusalError(HDR)
        file.seek(position + length + 4)


def _decode_heif(file: BinaryIO, image: pyvips.Image, metadata: Metadata) -> tuple[pyvips.Image, Metadata]:
    """pillow-heif reads the colour description of both kinds, and decodes HEIC; libvips decodes AVIF."""
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    colour = heif.info.get("nclx_profile", {})
    if colour.get("transfer_characteristics") in HDR_TRANSFERS:
        raise _RefusalError(HDR)
    if not metadata.icc and colour.get("color_primaries") == BT2020:
        raise _RefusalError("its BT.2020 colours come with no ICC profile; export it with one")
    if not metadata.icc and colour.get("color_primaries") == DISPLAY_P3:
        metadata = replace(metadata, icc=pyvips.Image.profile_load("p3"))
    if image.get("heif-compression") != "av1":
        image = pyvips.Image.new_from_array(np.atleast_3d(np.asarray(heif)))
    return image, metadata
