"""SRGAN's discriminator (Ledig et al., 2017), and the adversarial loss in the release's form and in the paper's."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (3, 64, 64, 128, 128, 256, 256, 512, 512)


class Discriminator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for number, (width, out) in enumerate(pairwise(WIDTHS)):
            self.layers.append(nn.Conv2d(width, out, 3, stride=1 + number % 2, padding=1))
            if number:
                self.layers.append(nn.BatchNorm2d(out))
            self.layers.append(nn.LeakyReLU(0.2))
        self.layers.extend([nn.AdaptiveAvgPool2d(1), nn.Conv2d(512, 1024, 1), nn.LeakyReLU(0.2), nn.Conv2d(1024, 1, 1)])

    def forward(self, pixels: Tensor) -> Tensor:
        """For each picture, the logit that it is real. The losses apply the sigmoid, where it cannot overflow."""
        return self.layers(pixels).flatten()


def generator_loss(on_restored: Tensor, form: str = "release") -> Tensor:
    return (functional.softplus(-on_restored) if form == "paper" else 1 - on_restored.sigmoid()).mean()


def discriminator_loss(on_real: Tensor, on_restored: Tensor, form: str = "release") -> Tensor:
    return generator_loss(on_real, form) + generator_loss(-on_restored, form)
