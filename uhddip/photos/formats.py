"""Which files we read and write, by name. Light enough to import before anything heavy."""

from pathlib import Path

MAX_MEGAPIXELS = 200

FORMATS = {
    "jpeg": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "png": (".png",),
    "tiff": (".tif", ".tiff"),
    "webp": (".webp",),
    "avif": (".avif",),
    "heic": (".heic", ".heif", ".hif"),
}
FORMAT_OF = {suffix: name for name, suffixes in FORMATS.items() for suffix in suffixes}
PHOTO_SUFFIXES = frozenset({*FORMAT_OF, ".mpo", ".bmp", ".gif"})
RAW_SUFFIXES = frozenset(
    [
        ".3fr",
        ".arw",
        ".cr2",
        ".cr3",
        ".crw",
        ".dng",
        ".iiq",
        ".nef",
        ".nrw",
        ".orf",
        ".pef",
        ".raf",
        ".raw",
        ".rw2",
        ".rwl",
        ".srw",
        ".x3f",
    ]
)


class PhotoError(ValueError):
    """A file that cannot be read or written as a photo. The message names the file and the cause."""


def result_suffix(source: Path) -> str:
    """A result keeps its photo's format. HEIC, which is slow to write and which few programs open, becomes PNG."""
    suffix = source.suffix.lower()
    if suffix == ".mpo":
        return ".jpg"
    return source.suffix if FORMAT_OF.get(suffix, "heic") != "heic" else ".png"


def check_destination(path: Path, overwrite: bool = False) -> str:
    """The format that `path` names, if a photo may be written there."""
    if path.is_dir():
        raise PhotoError(f"{path} is a folder")
    if path.suffix.lower() not in FORMAT_OF:
        raise PhotoError(f"{path}: cannot write this kind of file; use .jpg, .png, .tif, .webp, .avif or .heic")
    if path.exists() and not overwrite:
        raise PhotoError(f"{path} already exists; ask to overwrite it, or choose another name")
    return FORMAT_OF[path.suffix.lower()]
