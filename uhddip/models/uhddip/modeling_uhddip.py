"""UHDDIP, from "Ultra-High-Definition Restoration: New Benchmarks and A Dual Interaction Prior-Driven Solution".

Where the paper and the authors' released network differ, this follows the release, so that its checkpoints convert.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .blocks import Down, Fusion, NAFBlock, PriorEmbedding, Sweep, Up, naf_blocks, whole
from .configuration_uhddip import UHDDIPConfig
from .interaction import DualPriorInteraction, SinglePriorInteraction
from .priors import PRIOR_REACH, estimate_normals, gradient_prior, pad_to_multiple, slopes


@dataclass
class UHDDIPOutput(ModelOutput):
    """Pictures are RGB in about 0..1, not clamped. Labels bring `loss`, and `auxiliary`, which can be asked for."""

    loss: Tensor | None = None
    reconstruction: Tensor | None = None
    auxiliary: Tensor | None = None


def spectral_l1(pixels: Tensor, labels: Tensor) -> Tensor:
    return torch.view_as_real(torch.fft.rfft2((pixels - labels).float())).abs().mean()


class Stage(nn.Module):
    """Two full-size blocks, a round of prior interaction at 1/S, and the fusion of the two."""

    def __init__(self, config: UHDDIPConfig) -> None:
        super().__init__()
        width, interacts = config.hidden_size, config.use_pfi
        self.interacts = interacts
        self.blocks = naf_blocks(width, 2)
        self.down = Down(width, config.down_factor)
        self.gradient_block = NAFBlock(width)
        self.normal_block = NAFBlock(width)
        self.spfi = SinglePriorInteraction(width, config.num_attention_heads) if interacts and config.use_spfi else None
        self.dpfi = DualPriorInteraction(width, config.pool_factor) if interacts and config.use_dpfi else None
        self.coarse_blocks = naf_blocks(width, 4)
        self.up = Up(width, config.down_factor)
        self.fusion = Fusion(width)

    def interact(self, coarse: Tensor, gradient: Tensor, normal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        gradient, normal = self.gradient_block(gradient), self.normal_block(normal)
        if self.spfi:
            gradient, normal = self.spfi(coarse, gradient, normal)
        if self.interacts:
            coarse = coarse + (self.dpfi(gradient, normal) if self.dpfi else gradient + normal)
        return self.coarse_blocks(coarse), gradient, normal


class Head(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.blocks = naf_blocks(width, depth)
        self.project = nn.Conv2d(width, 3, 3, padding=1)

    def add_residual(self, features: Tensor, image: Tensor) -> Tensor:
        return image + self.project(features)


class UHDDIPForImageRestoration(PreTrainedModel):
    config: UHDDIPConfig
    main_input_name = "pixel_values"

    splitting = "exact"
    padding_mode = "reflect"
    piece_values = 3 << 18
    scene_size = None

    def __init__(self, config: UHDDIPConfig) -> None:
        super().__init__(config)
        width, factor = config.hidden_size, config.down_factor
        self.stem = nn.Conv2d(3, width, 3, padding=1)
        self.gradient_embedding = PriorEmbedding(1 if config.use_gradient_prior else 3, width, factor)
        self.normal_embedding = PriorEmbedding(3, width, factor)
        self.stages: Any = nn.ModuleList(Stage(config) for _ in range(config.num_stages))
        self.head = Head(width, 3)
        self.auxiliary_head = Head(width, 2) if config.use_auxiliary_loss else None
        self.size_multiple = factor
        self.sweep_count = 9 + 6 * config.num_stages
        self.post_init()

    @property
    def normal_source(self) -> str | None:
        """Where `normal_map` must come from, or None if the photo is enough."""
        config = self.config
        return config.normal_source if config.use_normal_prior and config.normal_source != "builtin" else None

    def _init_weights(self, module: nn.Module) -> None:
        # torch's own defaults, as in the release; transformers guards them against touching loaded weights.
        if isinstance(module, nn.Conv2d | nn.LayerNorm):
            module.reset_parameters()
        elif isinstance(module, NAFBlock):
            initialization.zeros_(module.mix_scale)
            initialization.zeros_(module.feed_scale)

    def forward(
        self,
        pixel_values: Tensor,
        normal_map: Tensor | None = None,
        labels: Tensor | None = None,
        output_auxiliary: bool = False,
    ) -> UHDDIPOutput:
        """Restore (batch, 3, height, width) RGB in 0..1, of any size. `normal_map` has the same shape and range."""
        height, width = pixel_values.shape[-2:]
        image = pad_to_multiple(pixel_values, self.size_multiple)
        normals = None if normal_map is None else pad_to_multiple(normal_map, self.size_multiple)
        restored, coarse = self._run(image, normals, whole, None)
        output = UHDDIPOutput(reconstruction=(restored := restored[..., :height, :width]))
        auxiliary = None
        if self.auxiliary_head and (output_auxiliary or labels is not None):
            features = self.auxiliary_head.blocks(self.stages[-1].up(coarse))
            auxiliary = output.auxiliary = self.auxiliary_head.add_residual(features, image)[..., :height, :width]
        if labels is None:
            return output
        loss = functional.l1_loss(restored, labels) + 0.1 * spectral_l1(restored, labels)
        if auxiliary is not None:
            loss = loss + 0.5 * functional.l1_loss(auxiliary, labels) + 0.1 * spectral_l1(auxiliary, labels)
        return UHDDIPOutput(loss=loss, **output)

    def restore(
        self, image: Tensor, sweep: Sweep, into: Tensor | None = None, normal_map: Tensor | None = None
    ) -> Tensor:
        """The network as local steps, each run by `sweep`. The sides must be multiples of `size_multiple`.

        Only `sweep` reads the pictures' pixels, so it may be given stand-ins that have a shape and a device.
        """
        return self._run(image, normal_map, sweep, into)[0]

    def _run(
        self, image: Tensor, normal_map: Tensor | None, sweep: Sweep, into: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        if normal_map is None and self.normal_source:
            raise ValueError(f"this checkpoint was trained with {self.normal_source} normal maps: pass normal_map")
        if normal_map is not None and normal_map.shape != image.shape:
            raise ValueError("the normal map must be RGB and have the photo's size")
        cell = self.size_multiple
        embed = partial(self._embed_priors, self.gradient_embedding.folded(), self.normal_embedding.folded())
        priors = sweep(embed, image, *([] if normal_map is None else [normal_map]), halo=PRIOR_REACH + 1, cell=cell)
        gradient, normal = (prior.contiguous(memory_format=torch.channels_last) for prior in priors.chunk(2, 1))
        features = sweep(self._embed_image, image, halo=1)
        for stage in self.stages:
            for block in stage.blocks:  # looping here lets go of each map as soon as the next exists
                features = block(features, sweep)
            coarse, gradient, normal = stage.interact(sweep(stage.down, features, cell=cell), gradient, normal)
            if stage is self.stages[-1]:
                coarse = coarse + gradient + normal
            features = stage.fusion.join(features, coarse, stage.up, sweep)
        for block in self.head.blocks:
            features = block(features, sweep)
        return sweep(self.head.add_residual, features, image, halo=1, into=into), coarse

    def _embed_image(self, image: Tensor) -> Tensor:
        return self.stem(image.to(self.stem.weight.dtype, memory_format=torch.channels_last))

    def _embed_priors(
        self,
        embed_gradient: Callable[[Tensor], Tensor],
        embed_normal: Callable[[Tensor], Tensor],
        image: Tensor,
        normal: Tensor | None = None,
    ) -> Tensor:
        edges = slopes(image.float())
        gradient = gradient_prior(*edges) if self.config.use_gradient_prior else image
        if not self.config.use_normal_prior:
            normal = image
        elif normal is None:
            normal = estimate_normals(*edges)
        dtype = self.stem.weight.dtype
        return torch.cat([embed_gradient(gradient.to(dtype)), embed_normal(normal.to(dtype))], 1)
