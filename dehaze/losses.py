"""The MS-SSIM and perceptual losses. Smooth L1 is the model's own; the adversarial one is with the discriminator."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# From Wang, Simoncelli and Bovik, 2003.
SCALE_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
WINDOW, SIGMA = 11, 1.5
VGG_RELUS = (3, 8, 15)  # relu1_2, relu2_2, relu3_3


def _window_matrix(length: int, like: Tensor) -> Tensor:
    """Gaussian means over every window that fits, as a matrix. On a map smaller than the window, the window shrinks."""
    size = min(WINDOW, length)
    steps = torch.arange(length, dtype=like.dtype, device=like.device)
    offsets = steps - steps[: length - size + 1, None] - (size - 1) / 2
    weights = torch.exp(-(offsets.clamp(-size, size) ** 2) / (2 * SIGMA**2)) * (offsets.abs() < size / 2)
    return weights / weights.sum(1, keepdim=True)


def ms_ssim(pixels: Tensor, labels: Tensor) -> Tensor:
    """Multi-scale SSIM of pictures in 0..1, averaged over pictures and channels."""
    pixels, labels = pixels.float().contiguous(), labels.float().contiguous()
    score = pixels.new_ones(())
    for scale, weight in enumerate(SCALE_WEIGHTS, 1):
        down, across = (_window_matrix(length, pixels) for length in pixels.shape[-2:])
        maps = (pixels, labels, pixels * labels, pixels * pixels + labels * labels)
        first, second, products, squares = (down @ (values @ across.T) for values in maps)
        product, square = first * second, first * first + second * second
        similarity = (2 * (products - product) + 0.03**2) / (squares - square + 0.03**2)
        if scale == len(SCALE_WEIGHTS):
            similarity = similarity * (2 * product + 0.01**2) / (square + 0.01**2)
        score = score * similarity.mean((2, 3)).clamp(min=1e-4) ** weight  # a negative mean has no such power
        pixels, labels = (functional.avg_pool2d(values, 2, ceil_mode=True) for values in (pixels, labels))
    return score.mean()


class PerceptualLoss(nn.Module):
    """The mean of the squared distances at three layers of an ImageNet VGG-16, which it downloads."""

    def __init__(self, name: str = "vgg16.tv_in1k") -> None:
        import timm

        super().__init__()
        vgg: Any = timm.create_model(name, pretrained=True)
        self.layers = vgg.features[: VGG_RELUS[-1] + 1].requires_grad_(False)

    def forward(self, pixels: Tensor, labels: Tensor) -> Tensor:
        distances = []
        for number, layer in enumerate(self.layers):
            pixels, labels = layer(pixels), layer(labels)
            if number in VGG_RELUS:
                distances.append(functional.mse_loss(pixels, labels))
        return torch.stack(distances).mean()
