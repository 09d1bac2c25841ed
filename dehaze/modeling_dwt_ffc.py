"""DWT-FFC, from "Breaking Through the Haze: An Advanced Non-Homogeneous Dehazing Method based on Fast Fourier
Convolution and ConvNeXt" (NTIRE 2023)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .configuration_dwt_ffc import DWTFFCConfig
from .frequency_branch import FrequencyBranch
from .prior_branch import PriorBranch, build_encoder
from .stretch import STRETCH_MAPS, reveal_detail, stretch

__all__ = ["DWTFFCConfig", "DWTFFCForImageRestoration"]

# The FFC units reflect and quarter a map of an eighth of the size, which needs this much to begin with.
MIN_SIDE = 32


@dataclass
class DWTFFCOutput(ModelOutput):
    """`reconstruction` is RGB in about 0..1, not clamped. `loss`, given with labels, is the smooth L1 term."""

    loss: Tensor | None = None
    reconstruction: Tensor | None = None


class DWTFFCForImageRestoration(PreTrainedModel):
    config: DWTFFCConfig
    main_input_name = "pixel_values"

    size_multiple = 16
    normal_source = None
    scene_size = None

    def __init__(self, config: DWTFFCConfig) -> None:
        super().__init__(config)
        self.frequency = FrequencyBranch(config) if config.use_frequency_branch else None
        self.prior = PriorBranch(config) if config.use_prior_branch else None
        width = sum(branch.out_channels for branch in (self.frequency, self.prior) if branch)
        outputs = STRETCH_MAPS if config.stretch_contrast else 3
        self.fusion = nn.Conv2d(width, outputs, 7, padding=3, padding_mode="reflect")
        self.post_init()

    @property
    def splitting(self) -> str:
        return "reduced" if self.config.working_size else "tiles"

    def _init_weights(self, module: nn.Module) -> None:
        # torch's own defaults; transformers guards them against touching loaded weights.
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
            module.reset_parameters()

    def load_pretrained_encoder(self) -> None:
        """Download the encoder's ImageNet weights. Only a new training run needs them."""
        if self.prior:
            self.prior.encoder.load_state_dict(build_encoder(self.config.encoder, pretrained=True).state_dict())

    def forward(self, pixel_values: Tensor, labels: Tensor | None = None) -> DWTFFCOutput:
        """Dehaze (batch, 3, height, width) RGB in 0..1, of any size, in one piece."""
        height, width = pixel_values.shape[-2:]
        bottom, right = (max(MIN_SIDE - side, -side % self.size_multiple) for side in (height, width))
        image = pixel_values
        if bottom or right:
            image = functional.pad(
                image, (0, right, 0, bottom), "reflect" if bottom < height and right < width else "replicate"
            )
        if self.config.stretch_contrast:
            restored = stretch(image, self._fuse(reveal_detail(image)))
        else:
            restored = self._fuse(image).tanh()
        restored = restored[..., :height, :width]
        loss = None if labels is None else functional.smooth_l1_loss(restored, labels)
        return DWTFFCOutput(loss=loss, reconstruction=restored)

    def _fuse(self, image: Tensor) -> Tensor:
        features = torch.cat([branch(image) for branch in (self.frequency, self.prior) if branch], 1)
        return self.fusion(features).to(image.dtype)
