"""The prior knowledge branch: an ImageNet encoder, and a decoder of attention blocks and pixel shuffles."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_dwt_ffc import DWTFFCConfig

STRIDES = (4, 8, 16)


def build_encoder(name: str, pretrained: bool = False) -> Any:
    import timm  # a second to import, which the other networks should not pay

    if not timm.is_model(name):
        raise ValueError(f"timm has no encoder named {name}")
    with torch.device("meta"):
        outline: Any = timm.create_model(name, features_only=True)
    strides = outline.feature_info.reduction()
    if not set(STRIDES) <= set(strides):
        raise ValueError(f"{name} has no features at 1/4, 1/8 and 1/16")
    return timm.create_model(name, pretrained, features_only=True, out_indices=[strides.index(s) for s in STRIDES])


def gate(width: int, out: int) -> nn.Sequential:
    hidden = max(1, width // 8)
    return nn.Sequential(nn.Conv2d(width, hidden, 1), nn.ReLU(inplace=True), nn.Conv2d(hidden, out, 1), nn.Sigmoid())


class AttentionBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        self.channel_gate = gate(width, width)
        self.pixel_gate = gate(width, 1)

    def forward(self, features: Tensor) -> Tensor:
        residual = self.second(self.first(features).relu_() + features)
        residual = residual * self.channel_gate(residual.mean((2, 3), keepdim=True))
        return torch.addcmul(features, residual, self.pixel_gate(residual))


class PriorBranch(nn.Module):
    def __init__(self, config: DWTFFCConfig) -> None:
        super().__init__()
        self.encoder = build_encoder(config.encoder)
        own_widths = self.encoder.feature_info.channels()
        fine, middle, coarse = config.encoder_widths or own_widths
        self.projections = nn.ModuleList(
            nn.Conv2d(own, width, 1) if config.encoder_widths else nn.Identity()
            for own, width in zip(own_widths, (fine, middle, coarse), strict=True)
        )
        widths = [coarse]
        for skip in (0, middle, fine, 0):
            if (widths[-1] + skip) % 4:
                raise ValueError(
                    f"the pixel shuffles do not divide the widths {fine, middle, coarse}: set encoder_widths"
                )
            widths.append((widths[-1] + skip) // 4)
        self.out_channels = width = widths[-1]
        self.blocks = nn.ModuleList(map(AttentionBlock, widths))
        self.tail = nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, padding=1))

    def forward(self, image: Tensor) -> Tensor:
        fine, middle, coarse = (
            project(maps) for project, maps in zip(self.projections, self.encoder(image), strict=True)
        )
        features = self.blocks[0](coarse)
        for block, skip in zip(self.blocks[1:], (None, middle, fine, None), strict=True):
            features = block(functional.pixel_shuffle(features if skip is None else torch.cat([features, skip], 1), 2))
        return self.tail(features)
