"""What libvips does not see in a TIFF: its EXIF, which of its pages are previews, and whether it is camera raw."""

import io
import struct
from pathlib import Path
from typing import Any, BinaryIO

import tifftools
from tifftools import Tag

# TIFF and EXIF share one structure. These tags describe the photo, where the rest describe the file's layout.
DESCRIPTIVE = {
    tag.value
    for tag in (
        Tag.ImageDescription,
        Tag.Make,
        Tag.Model,
        Tag.Software,
        Tag.DateTime,
        Tag.Artist,
        Tag.Copyright,
        Tag.EXIFIFD,
        Tag.GPSIFD,
    )
}
RAW_TAGS = {50706, 50752}  # DNGVersion, and the slices of a Canon raw


def read_pages(file: BinaryIO) -> list[dict[int, Any]]:
    return [page["tags"] for page in tifftools.read_tiff(file)["ifds"]]


def is_preview(page: dict[int, Any]) -> bool:
    return Tag.NewSubfileType.value in page and bool(page[Tag.NewSubfileType.value]["data"][0] & 1)


def is_raw(pages: list[dict[int, Any]]) -> bool:
    """Raw files are TIFFs whose first page is only a preview."""
    return is_preview(pages[0]) or any(RAW_TAGS & set(page) for page in pages)


def extract_exif(file: BinaryIO) -> bytes | None:
    page = tifftools.read_tiff(file)["ifds"][0]
    page["tags"] = {number: tag for number, tag in page["tags"].items() if number in DESCRIPTIVE}
    if not page["tags"]:
        return None
    exif = io.BytesIO()
    tifftools.write_tiff(page, exif, bigtiff=False, allowExisting=True)
    return b"Exif\0\0" + exif.getvalue()


def write_with_exif(tiff: bytes, exif: bytes, path: Path) -> None:
    info = tifftools.read_tiff(io.BytesIO(tiff))
    try:
        tags = read_pages(io.BytesIO(exif.removeprefix(b"Exif\0\0")))[0]
    except (tifftools.TifftoolsError, struct.error, IndexError):
        tags = {}  # damaged EXIF is no reason to lose the photo
    info["ifds"][0]["tags"] |= {number: tag for number, tag in tags.items() if number in DESCRIPTIVE}
    tifftools.write_tiff(info, path)
