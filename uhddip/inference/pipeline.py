"""`Restorer` as a transformers pipeline."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from transformers import Pipeline

from ..photos.photo import to_8_bits
from ..photos.reading import read_photo
from .restorer import Restorer


class PhotoRestorationPipeline(Pipeline):
    """Takes what `Restorer` takes, and gives back the same kind. A file's path gives an 8-bit PIL image."""

    _load_processor = _load_image_processor = _load_feature_extractor = _load_tokenizer = False  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.restorer = Restorer(self.model, self.device)

    def _sanitize_parameters(self, **parameters: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {name: parameters[name] for name in ("strength", "normal_map") if name in parameters}, {}

    def preprocess(self, input_: Any, **_: Any) -> dict[str, Any]:
        if not isinstance(input_, str | Path):
            return {"image": input_}
        photo = read_photo(Path(input_))
        pixels = to_8_bits(photo.pixels)
        image = Image.fromarray(np.squeeze(pixels, 2) if pixels.shape[2] == 1 else pixels)
        if photo.metadata.icc:
            image.info["icc_profile"] = photo.metadata.icc
        return {"image": image}

    def _forward(self, input_tensors: dict[str, Any], **parameters: Any) -> Any:
        return {"image": self.restorer(input_tensors["image"], **parameters)}

    def postprocess(self, model_outputs: Any, **_: Any) -> Any:
        return model_outputs["image"]
