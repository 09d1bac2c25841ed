"""The yardstick: UHDDIP run as its authors run it. fp32, channels-first, the whole frame, the auxiliary head included.

It borrows our modules' weights and plain layers but none of our tuned code, so that tuning never moves it. It leaves
out the release's pixels-by-pixels similarity matrix, which can only make it harder to beat.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# Without these, glibc faults in every large tensor afresh, and the baseline would be several times slower.
WARM_ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "16000000000"}


def norm(layer: Any, x: Tensor, eps: float) -> Tensor:
    mean = x.mean(1, keepdim=True)
    variance = (x - mean).pow(2).mean(1, keepdim=True)
    return layer.weight[:, None, None] * ((x - mean) / (variance + eps).sqrt()) + layer.bias[:, None, None]


def naf(blocks: Iterable[Any], x: Tensor) -> Tensor:
    for block in blocks:
        gated = torch.mul(*block.depthwise(block.mix_expand(norm(block.mix_norm, x, 1e-6))).chunk(2, 1))
        x = x + block.mix_project(gated * block.attention(gated.mean((2, 3), keepdim=True))) * block.mix_scale
        gated = torch.mul(*block.feed_expand(norm(block.feed_norm, x, 1e-6)).chunk(2, 1))
        x = x + block.feed_project(gated) * block.feed_scale
    return x


def up(layer: Any, x: Tensor) -> Tensor:
    return functional.pixel_shuffle(functional.conv2d(x, layer.weight, padding=1), layer.factor)


def edges(image: Tensor) -> Tensor:
    bell = torch.exp(-(torch.arange(-2.0, 3) ** 2) / 2).view(1, 1, 1, 5)
    sobel = torch.tensor([[1.0, 0, -1], [2, 0, -2], [1, 0, -1]]).view(1, 1, 3, 3)
    total = torch.zeros(())
    for colour in image.split(1, 1):
        for kernel in (bell, bell.mT):
            colour = functional.conv2d(colour, kernel.to(image), padding="same")
        across, down = (functional.conv2d(colour, kernel.to(image), padding=1) for kernel in (sobel, sobel.mT))
        total = total + (across**2 + down**2).sqrt()
    return total


def spfi(side: Any, prior: Tensor, features: Tensor) -> Tensor:
    attention = side.attention
    parts = attention.query(norm(side.attention_norm, prior, 1e-5)), *attention.key_value(features).chunk(2, 1)
    query, key, value = (part.flatten(2).unflatten(1, (8, -1)) for part in parts)
    weights = functional.normalize(query, dim=-1) @ functional.normalize(key, dim=-1).mT * attention.temperature
    prior = prior + attention.project((weights.softmax(-1) @ value).view_as(prior))
    gate, value = side.feed.expand(norm(side.feed_norm, prior, 1e-5)).chunk(2, 1)
    return prior + side.feed.project(functional.gelu(gate) * value)


def dpfi(module: Any, *priors: Tensor) -> Tensor:
    height, width = priors[0].shape[2:]
    margins = (0, 0, 0, 0) if height == width and height % 4 == 0 else (0, -width % 8, 0, -height % 8)
    pooled = [functional.avg_pool2d(functional.pad(prior, margins, "reflect"), 4) for prior in priors]
    sides = module.gradient, module.normal
    patches = (functional.unfold(naf([sides[i].describe], pooled[i]), 3, padding=1) for i in (0, 1))
    similarity = functional.cosine_similarity(next(patches), next(patches)).view_as(pooled[0][:, :1])
    embedded = [sides[i].embed(pooled[i]) for i in (0, 1)]
    total = torch.zeros(())
    for own, other in ((0, 1), (1, 0)):
        taps = sides[other].weigh(sides[other].propose(embedded[other]) * (1 + similarity)).tanh() / module.damping
        taps = taps / (taps.abs().sum(1, keepdim=True) + 1e-4).clamp(min=1)
        refined = naf([sides[own].refine], embedded[own])
        around = functional.unfold(refined, 3, padding=1).view(1, -1, *taps.shape[1:])
        total = total + sides[own].project(refined + (around * taps[:, None]).sum(2))
    return module.project(up(module.up, total))[..., :height, :width]


@torch.no_grad()
def run_baseline(model: Any, image: Tensor, normal_map: Tensor) -> tuple[Tensor, Tensor]:
    """The output and the auxiliary output, for one picture whose sides are multiples of 8."""
    gradient = model.gradient_embedding.down(model.gradient_embedding.embed(edges(image)))
    normal = model.normal_embedding.down(model.normal_embedding.embed(normal_map))
    features = model.stem(image)
    for stage in model.stages:
        features = naf(stage.blocks, features)
        coarse = stage.down(features)
        normed = norm(stage.spfi.norm, coarse, 1e-5)
        gradient = spfi(stage.spfi.gradient, naf([stage.gradient_block], gradient), normed)
        normal = spfi(stage.spfi.normal, naf([stage.normal_block], normal), normed)
        coarse = naf(stage.coarse_blocks, coarse + dpfi(stage.dpfi, gradient, normal))
        enlarged = up(stage.up, coarse + gradient + normal if stage is model.stages[-1] else coarse)
        features = stage.fusion(torch.cat([features, enlarged], 1))
    head, auxiliary = model.head, model.auxiliary_head
    return image + head.project(naf(head.blocks, features)), image + auxiliary.project(naf(auxiliary.blocks, enlarged))
