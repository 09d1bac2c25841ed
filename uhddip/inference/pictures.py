"""The kinds of picture that callers hold, to (height, width, channels) arrays and back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

Picture = Image.Image | np.ndarray | torch.Tensor
Rebuild = Callable[[np.ndarray], Any]


def unpack(picture: Picture) -> tuple[np.ndarray, Rebuild]:
    """The picture's pixels, and a function that makes a picture of the same kind from others like them."""
    if isinstance(picture, Image.Image):
        return _unpack_pil(picture)
    if isinstance(picture, torch.Tensor):
        if picture.ndim != 3 or not 1 <= len(picture) <= 4:
            raise ValueError(
                f"a tensor must be (channels, height, width) with 1 to 4 channels, not {tuple(picture.shape)}"
            )
        values = picture.detach().permute(1, 2, 0).cpu()
        pixels = _checked((values.float() if values.is_floating_point() else values).numpy())
        return pixels, lambda result: torch.from_numpy(result).permute(2, 0, 1).to(picture.device, picture.dtype)
    if isinstance(picture, np.ndarray):
        if picture.ndim not in (2, 3) or (picture.ndim == 3 and not 1 <= picture.shape[2] <= 4):
            raise ValueError(f"an array must be (height, width) or (height, width, 1 to 4), not {picture.shape}")
        pixels = _checked(picture if picture.ndim == 3 else picture[..., None])
        return pixels, lambda result: result.reshape(picture.shape).astype(picture.dtype, copy=False)
    raise TypeError(
        f"expected a PIL image, a NumPy array or a tensor, not {type(picture).__name__}; for a file, use restore_file"
    )


def _checked(pixels: np.ndarray) -> np.ndarray:
    if not pixels.size:
        raise ValueError("the picture is empty")
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.dtype.kind != "f":
        raise ValueError(f"pixels must be uint8, uint16 or floats in 0..1, not {pixels.dtype}")
    # Resampling overshoots a little; anything more is another range, or not a number.
    if not (pixels.min() >= -0.25 and pixels.max() <= 1.25):
        raise ValueError(f"float pixels must be in 0..1, but these run from {pixels.min():g} to {pixels.max():g}")
    return pixels.astype(np.float32, copy=False)


def _unpack_pil(image: Image.Image) -> tuple[np.ndarray, Rebuild]:
    image = ImageOps.exif_transpose(image)
    info: dict[Any, Any] = {key: image.info[key] for key in ("icc_profile", "exif", "xmp", "dpi") if key in image.info}
    if image.mode == "CMYK":
        info.pop("icc_profile", None)  # it describes inks
    if image.mode not in ("F", "I") and not image.mode.startswith("I;16"):
        grey = image.mode in ("1", "L", "LA", "La")
        image = image.convert(("L" if grey else "RGB") + ("A" if image.has_transparency_data else ""))
    pixels, reshape = unpack(np.array(image))

    def rebuild(result: np.ndarray) -> Image.Image:
        rebuilt = Image.fromarray(reshape(result))
        rebuilt.info.update(info)
        return rebuilt

    return pixels, rebuild
