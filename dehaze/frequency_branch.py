"""The DWT-FFC frequency branch: a small U-Net with Haar wavelets on its way down and FFC at its bottom."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_dwt_ffc import DWTFFCConfig
from .fourier import BatchNorm, FFCResNet


def haar(features: Tensor) -> tuple[Tensor, Tensor]:
    """The low band, and the three high bands stacked as channels, at half the size."""
    a, b, c, d = (features[..., row::2, column::2] for row in (0, 1) for column in (0, 1))
    top, bottom, top_step, bottom_step = a + b, c + d, b - a, d - c
    return (top + bottom) / 2, torch.cat([top_step + bottom_step, bottom - top, bottom_step - top_step], 1) / 2


class WaveletDown(nn.Module):
    """Halves the size: a strided convolution of the features, beside the low band of `source`."""

    def __init__(
        self, width: int, source_width: int, out: int, config: DWTFFCConfig, norm: bool = True, detail: bool = True
    ) -> None:
        super().__init__()
        bands = out // 16 if config.use_dwt else 0
        self.conv = nn.Conv2d(width, out - bands, 4, stride=2, padding=1, bias=False)
        self.norm = BatchNorm(out - bands, config) if norm else nn.Identity()
        self.low = nn.Conv2d(source_width, bands, 1) if bands else None
        self.high = nn.Conv2d(3 * source_width, bands, 1) if bands and detail else None

    def forward(self, features: Tensor, source: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The smaller features, and the high band for the decoder if there is one."""
        reduced = self.norm(self.conv(features))
        if not self.low:
            return reduced, []
        low, high = haar(source)
        return torch.cat([reduced, self.low(low)], 1), [self.high(high)] if self.high else []


class Up(nn.Module):
    def __init__(self, width: int, out: int, config: DWTFFCConfig) -> None:
        super().__init__()
        self.conv = nn.ConvTranspose2d(width, out, 4, stride=2, padding=1, bias=False)
        self.norm = BatchNorm(out, config)

    def forward(self, *parts: Tensor) -> Tensor:
        return self.norm(self.conv(torch.cat(parts, 1).relu()))


class FrequencyBranch(nn.Module):
    out_channels = 3

    def __init__(self, config: DWTFFCConfig) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), BatchNorm(16, config))
        self.down_half = WaveletDown(16, 3, 16, config, norm=False)
        self.down_quarter = WaveletDown(16, 16, 32, config)
        self.down_eighth = WaveletDown(32, 32, 64, config, detail=False)
        self.ffc = FFCResNet(64, config) if config.use_ffc else nn.Identity()
        self.up_quarter = Up(64, 32, config)
        self.up_half = Up(32 + 32 + 2 * config.use_dwt, 16, config)
        self.up_full = Up(16 + 16 + config.use_dwt, 32, config)
        self.tail = nn.Sequential(
            nn.Conv2d(48, 32, 3, padding=1), BatchNorm(32, config), nn.Conv2d(32, 3, 3, padding=1)
        )

    def forward(self, image: Tensor) -> Tensor:
        full = self.stem(image)
        half, half_detail = self.down_half(full, image)
        half = functional.leaky_relu(half, 0.2)  # in place in the release, so the skips see it too
        quarter, quarter_detail = self.down_quarter(half, half)
        quarter = functional.leaky_relu(quarter, 0.2)
        eighth, _ = self.down_eighth(quarter, quarter)
        features = self.up_quarter(self.ffc(eighth))
        features = self.up_half(features, quarter, *quarter_detail)
        features = self.up_full(features, half, *half_detail)
        return self.tail(torch.cat([features, full], 1))
