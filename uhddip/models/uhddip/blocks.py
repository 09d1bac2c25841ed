"""NAFBlock (Chen et al., Simple Baselines for Image Restoration, 2022) and the steps between UHDDIP's two scales."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Sweep = Callable[..., Tensor]
Affine = tuple[Tensor, Tensor]
NORM_EPS = 1e-6


def whole(step: Callable[..., Tensor], *maps: Tensor, **_: Any) -> Tensor:
    """Run a local step on whole maps. `Restorer` passes a sweep that runs it piece by piece instead."""
    return step(*maps)


class ChannelNorm(nn.LayerNorm):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def standardize(features: Tensor) -> Tensor:
    """LayerNorm over channels without its affine part."""
    width = features.shape[1]
    if torch.is_grad_enabled() or features.dtype == torch.float16:
        return functional.layer_norm(features.permute(0, 2, 3, 1), (width,), eps=NORM_EPS).permute(0, 3, 1, 2)
    # The stock kernel takes one pixel at a time. Over so few channels, two 1x1s are twice as fast; but their
    # backward pass is not, and fp16 cannot hold the squares.
    average = features.new_full((width, width, 1, 1), 1 / width)
    centred = functional.conv2d(
        features, torch.eye(width, device=features.device).to(average)[..., None, None] - average
    )
    return functional.conv2d(centred * centred, average, features.new_full((width,), NORM_EPS)).rsqrt_().mul_(centred)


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


def gate(first: Tensor, second: Tensor) -> Tensor:
    """In place where no gradient needs the factor: every fresh map pushes a warm one out of the cache."""
    return first * second if torch.is_grad_enabled() else first.mul_(second)


def mix(expand: list[Affine], depthwise: list[Affine], features: Tensor) -> Tensor:
    """A NAFBlock up to its channel mean."""
    normed = standardize(features)
    first, second = (
        functional.conv2d(functional.conv2d(normed, *pointwise), *spatial, padding=1, groups=features.shape[1])
        for pointwise, spatial in zip(expand, depthwise, strict=True)
    )
    return gate(first, second)


def finish(
    attention: Tensor, project: Affine, expand: list[Affine], contract: Affine, features: Tensor, gated: Tensor
) -> Tensor:
    """A NAFBlock after its channel mean."""
    if len(attention) == 1:  # one picture's channel attention is only a change of weights
        features = functional.conv2d(gated, project[0] * attention, project[1]).add_(features)
    else:
        features = functional.conv2d(gated * attention, *project).add_(features)
    hidden = standardize(features)
    hidden = gate(functional.conv2d(hidden, *expand[0]), functional.conv2d(hidden, *expand[1]))
    return functional.conv2d(hidden, *contract).add_(features)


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
        # Summing down the columns first reads the map in order, and needs no fp32 copy of it.
        columns = gated.permute(0, 2, 3, 1).sum(1).to(self.attention.weight.dtype)
        mean = columns.mean(1)[..., None, None] / gated.shape[2]
        second = partial(
            finish,
            self.attention(mean),
            scaled(self.mix_project, self.mix_scale),
            halves(after_norm(self.feed_norm, self.feed_expand)),
            scaled(self.feed_project, self.feed_scale),
        )
        return sweep(second, features, gated, into=gated)


def naf_blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(NAFBlock(width) for _ in range(count)))


class Down(nn.Conv2d):
    def __init__(self, width: int, factor: int) -> None:
        super().__init__(width, width, factor, stride=factor, bias=False)


def enlarge(filters: Tensor, coarse: Tensor) -> Tensor:
    """Convolve with (S, S, C, C, 3, 3) filters, and view it pixel-shuffled: (batch, rows, S, columns, S * C)."""
    cells = functional.conv2d(coarse, filters.flatten(0, 2), padding=1).permute(0, 2, 3, 1)
    return cells.unflatten(3, (len(filters), -1)).transpose(2, 3)


class Up(nn.Conv2d):
    """A 3x3 convolution and a pixel shuffle."""

    def __init__(self, width: int, factor: int) -> None:
        super().__init__(width, width * factor**2, 3, padding=1, bias=False)
        self.factor = factor

    def filters(self) -> Tensor:
        """In (row, column, channel) order, in which the shuffle moves whole runs of a channels-last map."""
        return self.weight.unflatten(0, (-1, self.factor, self.factor)).movedim(0, 2)

    def forward(self, features: Tensor) -> Tensor:
        rows = enlarge(self.filters(), features).flatten(1, 2).flatten(2)
        return rows.unflatten(2, (-1, self.in_channels)).permute(0, 3, 1, 2)


def fuse(fine_layer: Affine, filters: Tensor, features: Tensor, coarse: Tensor) -> Tensor:
    enlarged = enlarge(filters, coarse)
    fused = functional.conv2d(features, *fine_layer).permute(0, 2, 3, 1)
    return fused.reshape(enlarged.shape).add_(enlarged).view(fused.shape).permute(0, 3, 1, 2)


class Fusion(nn.Conv2d):
    """A 1x1 over the full-size features and the enlarged coarse ones. Its second half folds into the enlarging."""

    def __init__(self, width: int) -> None:
        super().__init__(2 * width, width, 1)

    def after(self, up: Up) -> Callable[[Tensor, Tensor], Tensor]:
        weight, bias = affine(self)
        fine, coarse = weight.chunk(2, 1)
        filters = (coarse.flatten(1) @ up.filters().flatten(3)).unflatten(3, (-1, 3, 3))
        return partial(fuse, (fine, bias), filters.movedim(3, 5).contiguous().movedim(5, 3))  # channels-last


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
