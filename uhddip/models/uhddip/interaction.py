"""Prior feature interaction (section 3.2.3): SPFI enriches each prior, and DPFI lets the two filter each other."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .blocks import ChannelNorm, NAFBlock, Up
from .priors import pad_to_multiple


def pointwise_depthwise(width: int, out: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(width, out, 1), nn.Conv2d(out, out, 3, padding=1, groups=out))


class CrossAttention(nn.Module):
    """Attention between channels, not pixels: the prior asks and the image's features answer."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.temperature = nn.Parameter(torch.ones(heads, 1, 1))
        self.query = pointwise_depthwise(width, width)
        self.key_value = pointwise_depthwise(width, 2 * width)
        self.project = nn.Conv2d(width, width, 1)

    def forward(self, prior: Tensor, features: Tensor) -> Tensor:
        by_head = (len(prior), len(self.temperature), -1, prior.shape[2] * prior.shape[3])
        query, key, value = (
            part.reshape(by_head) for part in (self.query(prior), *self.key_value(features).chunk(2, 1))
        )
        with torch.autocast(prior.device.type, enabled=False):  # these sums run over every pixel
            query, key = functional.normalize(query.float(), dim=-1), functional.normalize(key.float(), dim=-1)
            attended = (query @ key.mT * self.temperature).softmax(-1) @ value.float()
        return self.project(attended.view(prior.shape).to(prior.dtype, memory_format=torch.channels_last))


class GatedFeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = int(2.66 * width)
        self.expand = pointwise_depthwise(width, 2 * hidden)
        self.project = nn.Conv2d(hidden, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        gate, value = self.expand(features).chunk(2, 1)
        return self.project(functional.gelu(gate.contiguous(memory_format=torch.channels_last)) * value)


class PriorTransformer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention_norm = ChannelNorm(width)
        self.attention = CrossAttention(width, heads)
        self.feed_norm = ChannelNorm(width)
        self.feed = GatedFeedForward(width)

    def forward(self, prior: Tensor, features: Tensor) -> Tensor:
        prior = prior + self.attention(self.attention_norm(prior), features)
        return prior + self.feed(self.feed_norm(prior))


class SinglePriorInteraction(nn.Module):
    """SPFI."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm = ChannelNorm(width)
        self.gradient = PriorTransformer(width, heads)
        self.normal = PriorTransformer(width, heads)

    def forward(self, features: Tensor, gradient: Tensor, normal: Tensor) -> tuple[Tensor, Tensor]:
        features = self.norm(features)
        return self.gradient(gradient, features), self.normal(normal, features)


def neighbourhoods(maps: Tensor) -> Tensor:
    """(batch, channels, 9, height, width): each pixel's zero-padded 3x3 neighbourhood."""
    return functional.unfold(maps, 3, padding=1).view(*maps.shape[:2], 9, *maps.shape[2:])


class GuidedPrior(nn.Module):
    """One prior's side of DPFI."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.describe = NAFBlock(width)
        self.embed = nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, padding=1))
        self.propose = nn.Sequential(nn.Conv2d(width, width, 1), nn.ReLU(), nn.Conv2d(width, 9, 1))
        self.weigh = nn.Conv2d(9, 9, 1)
        self.refine = NAFBlock(width)
        self.project = nn.Conv2d(width, width, 3, padding=1)

    def kernel(self, embedded: Tensor, similarity: Tensor, damping: Tensor) -> Tensor:
        taps = self.weigh(self.propose(embedded) * (1 + similarity)).tanh() / (damping + 1e-8)
        return taps / (taps.abs().sum(1, keepdim=True) + 1e-4).clamp(min=1)

    def forward(self, embedded: Tensor, kernel: Tensor) -> Tensor:
        refined = self.refine(embedded)
        return self.project(refined + (neighbourhoods(refined) * kernel[:, None]).sum(2))


class DualPriorInteraction(nn.Module):
    """DPFI."""

    def __init__(self, width: int, factor: int) -> None:
        super().__init__()
        self.factor = factor
        self.damping = nn.Parameter(torch.full((1,), 4.5))
        self.gradient = GuidedPrior(width)
        self.normal = GuidedPrior(width)
        self.up = Up(width, factor)
        self.project = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, gradient: Tensor, normal: Tensor) -> Tensor:
        height, width = gradient.shape[-2:]
        # The released network leaves a square unpadded if pooling divides it; its checkpoints expect that.
        multiple = self.factor if height == width and height % self.factor == 0 else 2 * self.factor
        gradient, normal = (
            functional.avg_pool2d(pad_to_multiple(p, multiple), self.factor) for p in (gradient, normal)
        )
        similarity = functional.cosine_similarity(
            neighbourhoods(self.gradient.describe(gradient)).flatten(1, 2).float(),
            neighbourhoods(self.normal.describe(normal)).flatten(1, 2).float(),
        )[:, None].to(gradient.dtype)
        gradient, normal = self.gradient.embed(gradient), self.normal.embed(normal)
        filtered = self.gradient(gradient, self.normal.kernel(normal, similarity, self.damping))
        filtered = filtered + self.normal(normal, self.gradient.kernel(gradient, similarity, self.damping))
        return self.project(self.up(filtered))[..., :height, :width]
