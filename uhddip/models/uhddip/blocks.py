"""NAFBlock (Chen et al., Simple Baselines for Image Restoration, 2022) and the steps between UHDDIP's two scales."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Sweep = Callable[..., Tensor]
Affine = tuple[Tensor, Tensor]


def whole(step: Callable[..., Tensor], *maps: Tensor, **_: Any) -> Tensor:
    """Run a local step on whole maps. `Restorer` passes a sweep that runs it piece by piece instead."""
    return step(*maps)


class ChannelNorm(nn.LayerNorm):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def standardize(features: Tensor) -> Tensor:
    """LayerNorm over channels without its affine part."""
    return functional.layer_norm(features.permute(0, 2, 3, 1), features.shape[1:2], eps=1e-6).permute(0, 3, 1, 2)


def affine(layer: nn.Conv2d) -> Affine:
    assert layer.bias is not None
    return layer.weight, layer.bias


def after_norm(norm: nn.LayerNorm, layer: nn.Conv2d) -> Affine:
    """Fold a norm's affine part into the 1x1 that follows it."""
    weight, bias = affine(layer)
    return weight * norm.weight[:, None, None], bias + (weight.flatten(1) * norm.bias).sum(1)


def scaled(layer: nn.Conv2d, scale: Tensor) -> Affine:
    """Fold a channel scale into the 1x1 that comes before it."""
    weight, bias = affine(layer)
    return weight * scale.view(-1, 1, 1, 1), bias * scale.view(-1)


def halves(layer: Affine) -> list[Affine]:
    """A gate multiplies two halves of the channels. Computed apart, each is contiguous, and the product is fast."""
    return list(zip(layer[0].chunk(2), layer[1].chunk(2), strict=True))


def mix(expand: list[Affine], depthwise: list[Affine], features: Tensor) -> Tensor:
    """A NAFBlock up to its channel mean."""
    normed = standardize(features)
    first, second = (
        functional.conv2d(functional.conv2d(normed, *pointwise), *spatial, padding=1, groups=features.shape[1])
        for pointwise, spatial in zip(expand, depthwise, strict=True)
    )
    return first * second


def finish(
    attention: Tensor, project: Affine, expand: list[Affine], contract: Affine, features: Tensor, gated: Tensor
) -> Tensor:
    """A NAFBlock after its channel mean."""
    features = features + functional.conv2d(gated * attention, *project)
    normed = standardize(features)
    first, second = (functional.conv2d(normed, *half) for half in expand)
    return features + functional.conv2d(first * second, *contract)


class NAFBlock(nn.Module):
    """Two local passes with one channel mean between them, which is what lets UHDDIP run in exact strips."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix_norm = nn.LayerNorm(width)
        self.mix_expand = nn.Conv2d(width, 2 * width, 1)
        self.depthwise = nn.Conv2d(2 * width, 2 * width, 3, padding=1, groups=2 * width)
        self.attention = nn.Conv2d(width, width, 1)
        self.mix_project = nn.Conv2d(width, width, 1)
        self.mix_scale = nn.Parameter(torch.zeros(1, width, 1, 1))
        self.feed_norm = nn.LayerNorm(width)
        self.feed_expand = nn.Conv2d(width, 2 * width, 1)
        self.feed_project = nn.Conv2d(width, width, 1)
        self.feed_scale = nn.Parameter(torch.zeros(1, width, 1, 1))

    def forward(self, features: Tensor, sweep: Sweep = whole) -> Tensor:
        first = partial(mix, halves(after_norm(self.mix_norm, self.mix_expand)), halves(affine(self.depthwise)))
        gated = sweep(first, features, halo=1)
        # Two short means keep their precision, and need no fp32 copy of the map.
        mean = gated.mean(2, keepdim=True).to(self.attention.weight.dtype).mean(3, keepdim=True)
        second = partial(
            finish,
            self.attention(mean),
            scaled(self.mix_project, self.mix_scale),
            halves(after_norm(self.feed_norm, self.feed_expand)),
            scaled(self.feed_project, self.feed_scale),
        )
        return sweep(second, features, gated, into=gated)


class NAFBlocks(nn.ModuleList):
    def __init__(self, width: int, count: int) -> None:
        super().__init__(NAFBlock(width) for _ in range(count))

    def forward(self, features: Tensor, sweep: Sweep = whole) -> Tensor:
        for block in self:
            features = block(features, sweep)
        return features


class Down(nn.Conv2d):
    def __init__(self, width: int, factor: int) -> None:
        super().__init__(width, width, factor, stride=factor, bias=False)


class Up(nn.Conv2d):
    """A 3x3 convolution and a pixel shuffle."""

    def __init__(self, width: int, factor: int) -> None:
        super().__init__(width, width * factor**2, 3, padding=1, bias=False)
        self.factor = factor

    def forward(self, features: Tensor) -> Tensor:
        # With the filters in (row, column, channel) order, the shuffle moves whole runs of a channels-last map.
        batch, channels, height, width = features.shape
        weight = self.weight.unflatten(0, (channels, -1)).transpose(0, 1).flatten(0, 1)
        cells = functional.conv2d(features, weight, padding=1).permute(0, 2, 3, 1)
        rows = cells.unflatten(3, (self.factor, -1)).transpose(2, 3)
        return rows.reshape(batch, height * self.factor, width * self.factor, channels).permute(0, 3, 1, 2)


class PriorEmbedding(nn.Module):
    """A 3x3 convolution and a `Down`, run as the one strided convolution that they amount to."""

    def __init__(self, channels: int, width: int, factor: int) -> None:
        super().__init__()
        self.embed = nn.Conv2d(channels, width, 3, padding=1)
        self.down = Down(width, factor)

    def folded(self) -> Callable[[Tensor], Tensor]:
        with torch.autocast(self.down.weight.device.type, enabled=False):
            weight = functional.conv_transpose2d(self.down.weight, self.embed.weight)
            bias = self.down.weight.sum((2, 3)) @ affine(self.embed)[1]
        return partial(functional.conv2d, weight=weight, bias=bias, stride=self.down.stride[0], padding=1)
