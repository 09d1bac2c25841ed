"""Turbo: a dense U-Net at a quarter of the photo's size, after an optional tone curve chosen from the whole scene."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .configuration_turbo import TurboConfig
from .context import HistogramContext, PictureContext, apply_tone, pool, positions, roll_off, spread
from .unet import CELL, SilentConv, Sweep, UNet, shuffle, unshuffle, whole


@dataclass
class TurboOutput(ModelOutput):
    """`reconstruction` is RGB in about 0..1, not clamped. `loss` is given with labels."""

    loss: Tensor | None = None
    reconstruction: Tensor | None = None


def picture_rmse(pixels: Tensor, labels: Tensor) -> Tensor:
    """Each picture's own RMSE, so that a nearly right picture pulls as hard as a bad one, as in mean PSNR."""
    return ((pixels - labels).square().mean((1, 2, 3)) + 1e-6).sqrt().mean()


class TurboForImageRestoration(PreTrainedModel):
    config: TurboConfig
    main_input_name = "pixel_values"

    splitting = "exact"
    padding_mode = "replicate"
    normal_source = None

    def __init__(self, config: TurboConfig) -> None:
        super().__init__(config)
        branch = HistogramContext if config.context_quantiles else PictureContext
        self.context = branch(config) if config.context_widths else None
        self.stem = nn.Conv2d(3 * CELL**2, config.widths[0], 3, padding=1)
        self.unet = UNet(config.widths, config.depths)
        self.head = SilentConv(config.widths[0], (3 if self.context else 4) * CELL**2, 3, padding=1)
        self.size_multiple = CELL * 2 ** (len(config.widths) - 1)
        # Tone curves need many fp32 copies of a piece's pixels.
        self.piece_values = 1 << 20 if self.context else 1 << 21
        self.sweep_count = 2 * len(config.widths) - 1 + bool(self.context)
        self.scene_size = config.context_size if self.context else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if not isinstance(module, nn.Conv2d):
            return
        if isinstance(module, SilentConv):
            initialization.zeros_(module.weight)
        else:
            initialization.kaiming_normal_(module.weight, nonlinearity="linear")
        if module.bias is not None:
            initialization.zeros_(module.bias)

    def forward(
        self,
        pixel_values: Tensor,
        labels: Tensor | None = None,
        scene: Tensor | None = None,
        scene_labels: Tensor | None = None,
        window: Tensor | None = None,
    ) -> TurboOutput:
        """Restore (batch, 3, height, width) RGB in 0..1, of any size.

        To train the context branch on crops, also pass the thumbnail of each crop's `scene`, its clean
        `scene_labels`, and the `window` (top, left, bottom, right in 0..1) that the crop fills in it.
        """
        height, width = pixel_values.shape[-2:]
        margins = (0, -width % self.size_multiple, 0, -height % self.size_multiple)
        padded = functional.pad(pixel_values, margins, self.padding_mode) if any(margins) else pixel_values
        curves = self.context(scene) if self.context and scene is not None else None
        restored = self.restore(padded, whole, curves=curves, window=window)[..., :height, :width]
        if labels is None:
            return TurboOutput(reconstruction=restored)
        loss = picture_rmse(restored, labels)
        if curves is not None and scene is not None and scene_labels is not None:
            # The curves are smooth, so a quarter of the pixels teach them as well as all.
            scene, scene_labels = (functional.avg_pool2d(picture, 2) for picture in (scene, scene_labels))
            *tone, shoulder = spread(curves, *positions(scene))
            # An error in tone is far larger than the noise, so the dense network also learns from slopes alone.
            slopes = sum(picture_rmse(restored.diff(dim=axis), labels.diff(dim=axis)) for axis in (2, 3))
            loss = 0.5 * (loss + slopes) + picture_rmse(roll_off(apply_tone(scene, *tone), shoulder), scene_labels)
        return TurboOutput(loss=loss, reconstruction=restored)

    def restore(
        self,
        image: Tensor,
        sweep: Sweep,
        into: Tensor | None = None,
        curves: Tensor | None = None,
        window: Tensor | None = None,
    ) -> Tensor:
        """The network as local steps, each run by `sweep`. The sides must be multiples of `size_multiple`.

        Only `sweep` reads the picture's pixels, so it may be given a stand-in that has a shape and a device.
        """
        place = []
        if self.context:
            if curves is None:
                scene = self._thumbnail(image, sweep)
                # One rounding error here would shift the whole photo's exposure, and a thumbnail costs little.
                with torch.autocast(scene.device.type, enabled=False):
                    curves = self.context(scene)
            place = positions(image, window)
        halo = CELL * (self.unet.reach(0) + 1)
        features = sweep(partial(self._encode, curves), image, *place, halo=halo, cell=CELL, streamed=True)
        deeper = self.unet.descend(features, sweep)
        return sweep(
            partial(self._decode, curves), image, features, deeper, *place, halo=halo, cell=2 * CELL, into=into
        )

    def _thumbnail(self, image: Tensor, sweep: Sweep) -> Tensor:
        size = self.config.context_size
        factor = self.size_multiple
        while factor > 1 and min(image.shape[-2:]) < 2 * size * factor:
            factor //= 2
        return functional.adaptive_avg_pool2d(pool(image, factor, sweep), size)

    def _encode(self, curves: Tensor | None, pixels: Tensor, *place: Tensor) -> Tensor:
        if curves is not None:
            pixels = apply_tone(pixels, *spread(curves[:, :3], *place)).clamp(max=1.5)
        # Neighbouring pixels are so alike that their mean would drown the detail's gradient. Turning the
        # detail up in the weights costs nothing at run time.
        weight = self.stem.weight.unflatten(1, (CELL**2, 3))
        weight = weight + (self.config.detail_gain - 1) * (weight - weight.mean(1, keepdim=True))
        cells = unshuffle(pixels - 0.5, CELL).to(weight.dtype)
        return self.unet.encode(0, functional.conv2d(cells, weight.flatten(1, 2), self.stem.bias, padding=1))

    def _decode(self, curves: Tensor | None, pixels: Tensor, skip: Tensor, deeper: Tensor, *place: Tensor) -> Tensor:
        # The photo itself and the last addition stay in fp32: 8-bit values do not survive half precision.
        cells = self.head(self.unet.decode(0, skip, deeper))
        if curves is not None:
            *tone, shoulder = spread(curves, *place)
            return roll_off(apply_tone(pixels, *tone).add(shuffle(cells, CELL), alpha=0.1), shoulder)
        residual, opacity = shuffle(cells[:, : 3 * CELL**2], CELL), shuffle(cells[:, 3 * CELL**2 :], CELL)
        # Snow and rain are white layers, so what removing one takes away grows with the room below white.
        return torch.addcmul(pixels.add(residual, alpha=0.1), opacity, pixels - 1, value=0.25)
