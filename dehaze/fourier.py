"""Fast Fourier convolution (Chi et al., 2020): half the channels see the whole picture through its spectrum."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_dwt_ffc import DWTFFCConfig


class BatchNorm(nn.BatchNorm2d):
    """Can normalise each input by its own statistics at inference, leaving the stored ones alone."""

    def __init__(self, width: int, config: DWTFFCConfig) -> None:
        super().__init__(width)
        self.config = config

    def forward(self, features: Tensor) -> Tensor:
        if self.config.batch_statistics and not self.training:
            return functional.batch_norm(features, None, None, self.weight, self.bias, training=True, eps=self.eps)
        return super().forward(features)


def pointwise(width: int, out: int, config: DWTFFCConfig) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(width, out, 1, bias=False), BatchNorm(out, config), nn.ReLU(inplace=True))


def reflecting(width: int) -> nn.Conv2d:
    return nn.Conv2d(width, width, 3, padding=1, padding_mode="reflect", bias=False)


class FourierUnit(nn.Module):
    def __init__(self, width: int, config: DWTFFCConfig) -> None:
        super().__init__()
        self.mix = pointwise(2 * width, 2 * width, config)

    def forward(self, features: Tensor) -> Tensor:
        spectrum = torch.fft.rfft2(features.float(), norm="ortho").permute(0, 2, 3, 1).contiguous()
        parts = torch.view_as_real(spectrum).flatten(3).permute(0, 3, 1, 2)  # re0, im0, re1, im1...
        mixed = self.mix(parts.to(features.dtype)).float().permute(0, 2, 3, 1).contiguous()
        spectrum = torch.view_as_complex(mixed.unflatten(3, (-1, 2))).permute(0, 3, 1, 2)
        return torch.fft.irfft2(spectrum, features.shape[-2:], norm="ortho").to(features.dtype)


class SpectralTransform(nn.Module):
    def __init__(self, width: int, config: DWTFFCConfig) -> None:
        super().__init__()
        self.reduce = pointwise(width, width // 2, config)
        self.whole = FourierUnit(width // 2, config)
        self.quartered = FourierUnit(width // 2, config)
        self.expand = nn.Conv2d(width // 2, width, 1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        features = self.reduce(features)
        halves = torch.cat(features[:, : features.shape[1] // 4].chunk(2, 2), 1)
        quarters = torch.cat(halves.chunk(2, 3), 1)
        return self.expand(features + self.whole(features) + self.quartered(quarters).repeat(1, 1, 2, 2))


class FFCUnit(nn.Module):
    def __init__(self, width: int, config: DWTFFCConfig) -> None:
        super().__init__()
        half = width // 2
        self.local_to_local = reflecting(half)
        self.local_to_global = reflecting(half)
        self.global_to_local = reflecting(half) if config.ffc_global_to_local else None
        self.spectral = SpectralTransform(half, config)
        self.local_norm = BatchNorm(half, config)
        self.global_norm = BatchNorm(half, config)

    def forward(self, features: Tensor) -> Tensor:
        near, far = features.chunk(2, 1)
        new_near = self.local_to_local(near)
        if self.global_to_local:
            new_near = new_near + self.global_to_local(far)
        new_far = self.local_to_global(near) + self.spectral(far)
        return torch.cat([self.local_norm(new_near), self.global_norm(new_far)], 1).relu()


class FFCResNet(nn.Module):
    def __init__(self, width: int, config: DWTFFCConfig) -> None:
        super().__init__()
        self.depth = config.num_ffc_blocks
        distinct = min(1, self.depth) if config.share_ffc_blocks else self.depth
        self.initial = FFCUnit(width, config)
        self.blocks = nn.ModuleList(
            nn.Sequential(FFCUnit(width, config), FFCUnit(width, config)) for _ in range(distinct)
        )
        self.final = FFCUnit(width, config)

    def forward(self, features: Tensor) -> Tensor:
        features = self.initial(features)
        for number in range(self.depth):
            features = features + self.blocks[number % len(self.blocks)](features)
        return self.final(features)
