"""Carrying metadata from one libvips image to another, less what restoring has made untrue."""

import io
import re

import pyvips
from PIL import Image

from .photo import Metadata

FIELDS = {"icc": "icc-profile-data", "exif": "exif-data", "xmp": "xmp-data", "iptc": "iptc-data"}
# The pixels are now upright, and a gain map or a motion clip no longer follows them in the file.
_STALE = rb"(?:tiff:Orientation|hdrgm:\w+|Container:Directory|G?Camera:(?:Motion|Micro)\w+)"
STALE_XMP = re.compile(rb"\s%s=(\"[^\"]*\"|'[^']*')|<(%s)[\s>].*?</\2>" % (_STALE, _STALE), re.DOTALL)


def read_metadata(image: pyvips.Image) -> Metadata:
    blobs = {name: image.get(field) for name, field in FIELDS.items() if image.get_typeof(field)}
    return Metadata(**blobs, pixels_per_mm=(image.xres, image.yres))


def attach_metadata(image: pyvips.Image, metadata: Metadata) -> pyvips.Image:
    xres, yres = metadata.pixels_per_mm or (72 / 25.4, 72 / 25.4)
    image = image.copy(xres=xres, yres=yres)
    if metadata.exif:
        # libvips drops each EXIF tag that has no field of its own, and only makes those fields when it loads a file.
        carrier = io.BytesIO()
        Image.new("L", (1, 1)).save(carrier, "PNG", exif=metadata.exif)
        parsed = pyvips.Image.pngload_buffer(carrier.getvalue())
        for field in parsed.get_fields():
            of_old_thumbnail = field.startswith("exif-ifd1")
            if field.startswith(("exif-", "resolution-unit")) and not of_old_thumbnail:
                image.set_type(parsed.get_typeof(field), field, parsed.get(field))
    blobs = {"icc": metadata.icc, "iptc": metadata.iptc, "xmp": metadata.xmp and STALE_XMP.sub(b"", metadata.xmp)}
    for name, blob in blobs.items():
        if blob:
            image.set_type(pyvips.GValue.blob_type, FIELDS[name], blob)
    image.set_type(pyvips.GValue.gint_type, "orientation", 1)
    return image
