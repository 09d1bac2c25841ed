"""Operations on each pixel's channels. With so few channels, their time goes on passes over memory, not arithmetic."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Affine = tuple[Tensor, Tensor]
NORM_EPS = 1e-6
# One value for each of so many pixels fills a vector register.
PIXELS_ABREAST = 16


def _onednn_dtypes() -> tuple[torch.dtype, ...]:
    if not (torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")):
        return ()
    return (torch.float32, torch.bfloat16) if torch.ops.mkldnn._is_mkldnn_bf16_supported() else (torch.float32,)


ONEDNN_DTYPES = _onednn_dtypes()


def is_eager_inference(features: Tensor) -> bool:
    """Autograd, compilers and operation counters are all best served by the stock operations."""
    return not (torch.is_grad_enabled() or torch.compiler.is_compiling()) and type(features) is Tensor


def gate(first: Tensor, second: Tensor) -> Tensor:
    """In place where no gradient needs the factor: every fresh map pushes a warm one out of the cache."""
    return first * second if torch.is_grad_enabled() else first.mul_(second)


def pointwise(
    features: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    plus: Tensor | None = None,
    times: Tensor | None = None,
) -> Tensor:
    """A 1x1 convolution, `plus` or `times` another map."""
    if is_eager_inference(features) and features.is_cpu and features.dtype in ONEDNN_DTYPES:
        # Called directly, oneDNN adds or multiplies in the same pass; on one thread, torch would not use it for fp32.
        linear, pixels = torch.ops.mkldnn._linear_pointwise, features.permute(0, 2, 3, 1)
        # Strided weights would get its reference kernel, which is a hundred times slower.
        layer = weight.flatten(1).to(features.dtype).contiguous(), None if bias is None else bias.to(features.dtype)
        other, operation = (times, "mul") if plus is None else (plus, "add")
        # In fp32, fusing gains nothing.
        if other is not None and other.dtype == features.dtype == torch.bfloat16:
            return linear.binary(pixels, other.permute(0, 2, 3, 1), *layer, operation).permute(0, 3, 1, 2)
        result = linear.default(pixels, *layer, "none", [], "").permute(0, 3, 1, 2)
    else:
        result = functional.conv2d(features, weight, bias)
    if plus is not None:
        return result.add_(plus)
    return result if times is None else gate(result, times)


def standardizer(like: Tensor) -> Callable[[Tensor], Tensor]:
    """LayerNorm over channels without its affine part, for maps with the channels, dtype and device of `like`."""
    if not is_eager_inference(like) or like.dtype == torch.float16:  # fp16 cannot hold the squares
        return _layer_norm

    def filters(matrix: Tensor) -> Tensor:
        return matrix.to(like)[..., None, None]

    # The stock kernel takes one pixel at a time. Over so few channels, 1x1s are several times as fast.
    width = like.shape[1]
    centring = filters(torch.eye(width, device=like.device) - 1 / width)
    if like.is_cpu and like.dtype == torch.bfloat16:
        spreading = torch.eye(PIXELS_ABREAST).repeat_interleave(width, 0)
        weights = filters(spreading.T.contiguous() / width), like.new_full((PIXELS_ABREAST,), NORM_EPS)
        rescale = partial(_rescale_abreast, weights, filters(spreading))
    else:
        copies = 1 if like.is_cpu else width  # a GPU's matrix units want more than one output channel
        weights = like.new_full((copies, width, 1, 1), 1 / width), like.new_full((copies,), NORM_EPS)
        rescale = partial(_rescale, weights)
    return lambda features: rescale(pointwise(features, centring))


def _layer_norm(features: Tensor) -> Tensor:
    return functional.layer_norm(features.permute(0, 2, 3, 1), features.shape[1:2], eps=NORM_EPS).permute(0, 3, 1, 2)


def _inverse_deviation(averaging: Affine, centred: Tensor) -> Tensor:
    return pointwise(centred * centred, *averaging).rsqrt_()


def _rescale(averaging: Affine, centred: Tensor) -> Tensor:
    return centred.mul_(_inverse_deviation(averaging, centred))


def _rescale_abreast(averaging: Affine, spreading: Tensor, centred: Tensor) -> Tensor:
    """A CPU broadcasts bf16 one value at a time, so a 1x1 spreads the scales, over several pixels viewed as one."""
    pixels = centred.permute(0, 2, 3, 1)
    count = math.gcd(pixels.shape[:3].numel(), PIXELS_ABREAST)
    width = count * pixels.shape[3]
    abreast = pixels.reshape(1, 1, -1, width).permute(0, 3, 1, 2)
    scales = _inverse_deviation((averaging[0][:count, :width], averaging[1][:count]), abreast)
    scaled = pointwise(scales, spreading[:width, :count], times=abreast)
    return scaled.permute(0, 2, 3, 1).reshape(pixels.shape).permute(0, 3, 1, 2)
