"""A photo comes back as the same photo: upright, at its own depth, with its alpha and metadata."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import pyvips
from PIL import Image, ImageOps, PngImagePlugin

from uhddip.photos.formats import PhotoError
from uhddip.photos.photo import Metadata, Photo
from uhddip.photos.reading import read_photo
from uhddip.photos.writing import write_photo

from .support import FORMAT_ROWS, MANIFEST, assert_as_manifest_says, assert_refused, picture, save

pillow_heif.register_heif_opener()

SUFFIXES = ["jpg", "png", "tif", "webp", "avif", "heic"]
MAKE, ORIENTATION, EXIF_IFD, GPS_IFD, TAKEN = 271, 274, 0x8769, 0x8825, 36867
XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6" hdrgm:Version="1.0" xmp:Rating="5"/></x:xmpmeta>'


def camera_exif(orientation):
    exif = Image.Exif()
    exif.update({MAKE: "Maker", ORIENTATION: orientation})
    exif.get_ifd(EXIF_IFD)[TAKEN] = "2020:01:02 03:04:05"
    exif.get_ifd(GPS_IFD)[1] = "N"
    return exif.tobytes()


@pytest.mark.parametrize("row", FORMAT_ROWS, ids=lambda row: row["file"])
def test_real_files_through_the_command(row, uhddip, checkpoint, tmp_path):
    result = uhddip("restore", MANIFEST.with_name(row["file"]), "--model", checkpoint, "-o", tmp_path)
    if row["expected"].startswith("refused"):
        assert result.returncode == 1
        assert row["expected"].removeprefix("refused: ") in result.stderr
        assert not any(tmp_path.iterdir())
    else:
        assert_as_manifest_says(row, *tmp_path.iterdir())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_photos_are_turned_upright_once(tmp_path, suffix, orientation):
    source = save(picture(), tmp_path / f"in.{suffix}", exif=camera_exif(orientation))
    reference = Image.fromarray(picture())
    reference.getexif()[ORIENTATION] = orientation
    write_photo(read_photo(source), tmp_path / "out.png")
    shown = np.array(ImageOps.exif_transpose(Image.open(tmp_path / "out.png")))
    assert np.abs(shown.astype(int) - np.array(ImageOps.exif_transpose(reference))).mean() < 6


@pytest.mark.parametrize(
    ("given", "wanted"), [("jpg", suffix) for suffix in SUFFIXES] + [(suffix, "jpg") for suffix in SUFFIXES[1:]]
)
def test_metadata_survives(tmp_path, given, wanted):
    profile = pyvips.Image.profile_load("p3")
    first = save(picture(), tmp_path / "camera.jpg", exif=camera_exif(6), icc_profile=profile, xmp=XMP)
    write_photo(read_photo(first), tmp_path / f"in.{given}")
    write_photo(read_photo(tmp_path / f"in.{given}"), tmp_path / f"out.{wanted}")
    with Image.open(tmp_path / f"out.{wanted}") as result:
        exif = result.getexif()
        assert (exif[MAKE], exif.get_ifd(EXIF_IFD)[TAKEN], exif.get_ifd(GPS_IFD)[1]) == (
            "Maker",
            "2020:01:02 03:04:05",
            "N",
        )
        assert (result.size, exif.get(ORIENTATION, 1), result.info["icc_profile"]) == ((48, 64), 1, profile)
        assert b'xmp:Rating="5"' in result.info["xmp"]
        assert b"Orientation" not in result.info["xmp"]
        assert b"hdrgm" not in result.info["xmp"]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 7)])
def test_lossless_formats_lose_nothing(tmp_path, channels, dtype, suffix, size):
    pixels = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(*size, channels), dtype=dtype)
    write_photo(Photo(pixels), tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(read_photo(tmp_path / f"a.{suffix}").pixels, pixels, strict=True)


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "heic"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_other_formats_lose_nothing_visible(tmp_path, suffix, scale):
    write_photo(Photo(picture() * scale), tmp_path / f"a.{suffix}")
    assert np.abs(np.array(Image.open(tmp_path / f"a.{suffix}")).astype(int) - picture()).mean() < 1.5


def test_content_decides_the_format_not_the_name(tmp_path):
    for name, kind in (("a.JPG", "PNG"), ("b [1].png", "TIFF"), ("c.bmp", "BMP")):
        assert np.array_equal(read_photo(save(picture(), tmp_path / name, format=kind)).pixels, picture())


def test_an_mpo_gives_its_main_picture(tmp_path):
    source = save(picture(), tmp_path / "a.mpo", save_all=True, append_images=[Image.new("RGB", (8, 8))], quality=98)
    assert np.abs(read_photo(source).pixels.astype(int) - picture()).mean() < 3


def test_a_pyramid_is_not_several_pages(tmp_path):
    pyvips.Image.new_from_array(picture(300, 300)).tiffsave(str(tmp_path / "a.tif"), pyramid=True, tile=True)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, picture(300, 300))


@pytest.mark.parametrize("suffix", ["png", "webp", "gif", "avif", "tif", "heic"])
def test_several_frames_are_refused(tmp_path, suffix):
    source = save(picture(), tmp_path / f"a.{suffix}", save_all=True, append_images=[Image.fromarray(picture(seed=1))])
    with pytest.raises(PhotoError, match=r"animation|several"):
        read_photo(source)


def test_hdr_and_raw_are_refused(tmp_path):
    colours = PngImagePlugin.PngInfo()
    colours.add(b"cICP", bytes([9, 16, 0, 1]))
    files = {
        save(picture()[..., 0].astype(np.float32), tmp_path / "float.tif"): "HDR",
        save(picture(), tmp_path / "pq.png", pnginfo=colours): "HDR",
        save(picture(), tmp_path / "hlg.heic", transfer_characteristics=18): "HDR",
        save(picture(), tmp_path / "a.NEF", format="TIFF"): "raw",
        save(picture(), tmp_path / "renamed-dng.tif", tiffinfo={50706: b"\1\4\0\0"}): "raw",
    }
    for file, reason in files.items():
        with pytest.raises(PhotoError, match=reason):
            read_photo(file)


@pytest.mark.parametrize("suffix", [*SUFFIXES, "bmp"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_file_cut_short_is_refused_in_one_line(tmp_path, suffix, share, uhddip, checkpoint):
    source = save(picture(200, 300), tmp_path / f"a.{suffix}")
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * share)])
    assert_refused(uhddip("restore", source, "--model", checkpoint, "-o", tmp_path / "out.png"), source)
    assert list(tmp_path.iterdir()) == [source]


def test_a_huge_photo_is_refused_from_its_header():
    small = io.BytesIO()
    Image.new("RGB", (1, 1)).save(small, "PNG")
    header = b"IHDR" + struct.pack(">II", 20_000, 10_001) + small.getvalue()[24:29]
    claimed = small.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + small.getvalue()[33:]
    with pytest.raises(PhotoError, match="20000x10001 is over the limit of 200 megapixels"):
        read_photo(claimed)


def test_a_jpeg_with_lost_data_is_refused_and_one_with_padding_is_not(tmp_path):
    whole = save(picture(200, 300), tmp_path / "a.jpg").read_bytes()
    half, scan = len(whole) // 2, whole.index(b"\xff\xda")
    for damaged in (whole[:half] + b"\xff\xd9", whole[:half] + bytes(half)):
        with pytest.raises(PhotoError, match="damaged"):
            read_photo(damaged)
    for padded in (
        whole[:scan] + b"junk" + whole[scan:],
        whole[:-2] + bytes(40) + b"\xff\xd9",
        whole + b"a motion clip",
    ):
        assert np.array_equal(read_photo(padded).pixels, read_photo(whole).pixels)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "exif", [b"Exif\0\0junk", camera_exif(1)[:30], b"Exif\0\0II*\0\0\0\0\0"], ids=["junk", "cut", "empty"]
)
def test_damaged_exif_does_not_lose_the_photo(tmp_path, suffix, exif):
    write_photo(Photo(picture(), Metadata(exif=exif)), tmp_path / f"a.{suffix}")
    assert read_photo(tmp_path / f"a.{suffix}").pixels.shape == picture().shape
