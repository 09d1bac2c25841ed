"""The gradient prior (section 3.2.2) and a weight-free stand-in for the normal prior."""

import math

import torch
from torch import Tensor
from torch.nn import functional

# Both priors look this many pixels around.
PRIOR_REACH = 3
GAUSSIAN = tuple(math.exp(-k * k / 2) for k in range(-2, 3))


def correlate(planes: Tensor, taps: tuple[float, ...], dim: int) -> Tensor:
    """Filter along one axis with zero padding. Shifted sums beat a one-channel convolution, and stay in fp32."""
    reach, length = len(taps) // 2, planes.shape[dim]
    result = planes * taps[reach]
    for shift, tap in enumerate(taps, -reach):
        overlap = length - abs(shift)
        if shift and tap and overlap > 0:
            result.narrow(dim, max(-shift, 0), overlap).add_(planes.narrow(dim, max(shift, 0), overlap), alpha=tap)
    return result


def slopes(image: Tensor) -> tuple[Tensor, Tensor]:
    """Each colour's horizontal and vertical Sobel response, after the released blur (which is not normalised)."""
    blurred = correlate(correlate(image.detach().contiguous(), GAUSSIAN, 3), GAUSSIAN, 2)
    across = correlate(correlate(blurred, (-1, 0, 1), 3), (1, 2, 1), 2)
    down = correlate(correlate(blurred, (-1, 0, 1), 2), (1, 2, 1), 3)
    return across, down


def gradient_prior(across: Tensor, down: Tensor) -> Tensor:
    """The sum of the colours' edge magnitudes. The paper says Canny; the released filter stops here."""
    return torch.addcmul(across * across, down, down).sqrt().sum(1, keepdim=True)


def estimate_normals(across: Tensor, down: Tensor) -> Tensor:
    """Read brightness as height, and return that relief's normals as RGB in 0..1."""
    right, up = -across.mean(1, keepdim=True), down.mean(1, keepdim=True)
    toward = torch.addcmul(right * right + 1, up, up).rsqrt()
    return 0.5 * torch.cat([right * toward, up * toward, toward], 1) + 0.5


def pad_to_multiple(maps: Tensor, multiple: int) -> Tensor:
    """Reflect at the right and bottom; a side too short to reflect is replicated."""
    height, width = maps.shape[-2:]
    if right := -width % multiple:
        maps = functional.pad(maps, (0, right, 0, 0), "reflect" if right < width else "replicate")
    if bottom := -height % multiple:
        maps = functional.pad(maps, (0, 0, 0, bottom), "reflect" if bottom < height else "replicate")
    return maps
