"""NAFBlock (Chen et al., Simple Baselines for Image Restoration, 2022) and the steps between UHDDIP's two scales."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .pointwise import Affine, gate, pointwise, standardizer

Sweep = Callable[..., Tensor]
Norm = Callable[[Tensor], Tensor]


def whole(step: Callable[..., Tensor], *maps: Tensor, **_: Any) -> Tensor:
    """Run a local step on whole maps. `Restorer` passes a sweep that runs it piece by piece instead."""
    return step(*maps)


class ChannelNorm(nn.LayerNorm):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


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


def in_dtype_of(like: Tensor, layer: Affine) -> Affine:
    """Once here, or autocast would do it again for every piece."""
    return layer[0].to(like.dtype), layer[1].to(like.dtype)


def halves(layer: Affine, like: Tensor) -> list[Affine]:
    """A gate multiplies two halves of the channels. Computed apart, each is contiguous, and the product is fast."""
    weight, bias = in_dtype_of(like, layer)
    return list(zip(weight.chunk(2), bias.chunk(2), strict=True))


def mix(norm: Norm, expand: list[Affine], depthwise: list[Affine], features: Tensor) -> Tensor:
    """A NAFBlock up to its channel mean."""
    normed = norm(features)
    first, second = (
        functional.conv2d(pointwise(normed, *layer), *spatial, padding=1, groups=features.shape[1])
        for layer, spatial in zip(expand, depthwise, strict=True)
    )
    return gate(first, second)


def channel_means(features: Tensor, dtype: torch.dtype) -> Tensor:
    """Summing along each row, two pixels abreast, reads the map in order and needs no fp32 copy of it."""
    batch, width, rows, columns = features.shape
    sums = features.permute(0, 2, 3, 1).reshape(batch, rows, -1, math.gcd(columns, 2) * width).sum(2)
    return sums.to(dtype).view(batch, -1, width).sum(1)[..., None, None] / (rows * columns)


def finish(
    norm: Norm,
    attention: Tensor | None,
    project: Affine,
    expand: list[Affine],
    contract: Affine,
    features: Tensor,
    gated: Tensor,
) -> Tensor:
    """A NAFBlock after its channel mean."""
    features = pointwise(gated if attention is None else gated * attention, *project, plus=features)
    normed = norm(features)
    hidden = pointwise(normed, *expand[0], times=pointwise(normed, *expand[1]))
    return pointwise(hidden, *contract, plus=features)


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
        norm = standardizer(features)
        expand = halves(after_norm(self.mix_norm, self.mix_expand), features)
        gated = sweep(partial(mix, norm, expand, halves(affine(self.depthwise), features)), features, halo=1)
        attention = self.attention(channel_means(gated, self.attention.weight.dtype))
        weight, bias = scaled(self.mix_project, self.mix_scale)
        if len(features) == 1:  # one picture's channel attention is only a change of weights
            weight, attention = weight * attention, None
        second = partial(
            finish,
            norm,
            attention,
            in_dtype_of(features, (weight, bias)),
            halves(after_norm(self.feed_norm, self.feed_expand), features),
            in_dtype_of(features, scaled(self.feed_project, self.feed_scale)),
        )
        return sweep(second, features, gated, into=gated)


def naf_blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(NAFBlock(width) for _ in range(count)))


class Down(nn.Conv2d):
    def __init__(self, width: int, factor: int) -> None:
        super().__init__(width, width, factor, stride=factor, bias=False)


def shuffled(cells: Tensor, factor: int) -> Tensor:
    """View a map of S * S * C channels pixel-shuffled: (batch, rows, S, columns, S * C)."""
    return cells.permute(0, 2, 3, 1).unflatten(3, (factor, -1)).transpose(2, 3)


class Up(nn.Conv2d):
    """A 3x3 convolution and a pixel shuffle."""

    def __init__(self, width: int, factor: int) -> None:
        super().__init__(width, width * factor**2, 3, padding=1, bias=False)
        self.factor = factor

    def filters(self) -> Tensor:
        """In (row, column, channel) order, in which the shuffle moves whole runs of a channels-last map."""
        return self.weight.unflatten(0, (-1, self.factor, self.factor)).movedim(0, 2)

    def forward(self, features: Tensor) -> Tensor:
        cells = functional.conv2d(features, self.filters().flatten(0, 2), padding=1)
        rows = shuffled(cells, self.factor).flatten(1, 2).flatten(2)
        return rows.unflatten(2, (-1, self.in_channels)).permute(0, 3, 1, 2)


def patches(features: Tensor) -> Tensor:
    """Each pixel's zero-padded 3x3 neighbourhood, as channels in (row, column, channel) order."""
    rows, columns = features.shape[2:]
    padded = functional.pad(features.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    shifts = [padded[:, top : top + rows, left : left + columns] for top in range(3) for left in range(3)]
    return torch.cat(shifts, 3).permute(0, 3, 1, 2)


def fuse(fine_layer: Affine, filters: Tensor, factor: int, features: Tensor, coarse_patches: Tensor) -> Tensor:
    enlarged = shuffled(pointwise(coarse_patches, filters), factor)
    fused = pointwise(features, *fine_layer).permute(0, 2, 3, 1)
    return fused.reshape(enlarged.shape).add_(enlarged).view(fused.shape).permute(0, 3, 1, 2)


class Fusion(nn.Conv2d):
    """A 1x1 over the full-size features and the enlarged coarse ones. Its second half folds into the enlarging."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, width, 1)

    def join(self, features: Tensor, coarse: Tensor, up: Up, sweep: Sweep) -> Tensor:
        weight, bias = affine(self)
        fine_weight, coarse_weight = weight.chunk(2, 1)
        filters = coarse_weight.flatten(1) @ up.filters().movedim(3, 5).flatten(3)
        fine_layer = in_dtype_of(features, (fine_weight, bias))
        step = partial(fuse, fine_layer, filters.flatten(0, 2)[..., None, None], up.factor)
        # Gathered beforehand, the coarse neighbours spare the full-size pieces a halo of whole cells.
        return sweep(step, features, patches(coarse), cell=up.factor, into=features)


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
