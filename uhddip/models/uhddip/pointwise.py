"""Operations on each pixel's channels. With so few channels, their time goes on passes over memory, not arithmetic."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Affine = tuple[Tensor, Tensor]
# So many pixels side by side make a row long enough for a matrix product to run at full speed.
PIXELS_PER_ROW = 16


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
        # In fp32 its fused kernels are the slower way.
        if other is not None and other.dtype == features.dtype == torch.bfloat16:
            return linear.binary(pixels, other.permute(0, 2, 3, 1), *layer, operation).permute(0, 3, 1, 2)
        result = linear.default(pixels, *layer, "none", [], "").permute(0, 3, 1, 2)
    else:
        result = functional.conv2d(features, weight, bias)
    if plus is not None:
        return result.add_(plus)
    return result if times is None else gate(result, times)


def side_by_side(features: Tensor, count: int) -> Tensor:
    """View each `count` pixels of a channels-last map as one, with `count` times the channels."""
    return features.permute(0, 2, 3, 1).reshape(1, 1, -1, count * features.shape[1]).permute(0, 3, 1, 2)


def standardizer(like: Tensor, eps: float) -> Callable[[Tensor], Tensor]:
    """LayerNorm over channels without its affine part, for maps with the channels, dtype and device of `like`."""
    width = like.shape[1]
    if not is_eager_inference(like) or like.dtype == torch.float16:  # fp16 cannot hold the squares
        return partial(_layer_norm, eps)
    centring = torch.eye(width, device=like.device) - 1 / width
    spreading = torch.eye(PIXELS_PER_ROW, device=like.device)[:, None].expand(-1, width, -1).flatten(0, 1)
    weights = (matrix.to(like).contiguous()[..., None, None] for matrix in (centring, spreading.T / width, spreading))
    return partial(_standardize, *weights, like.new_full((PIXELS_PER_ROW,), eps))


def _layer_norm(eps: float, features: Tensor) -> Tensor:
    return functional.layer_norm(features.permute(0, 2, 3, 1), features.shape[1:2], eps=eps).permute(0, 3, 1, 2)


def _standardize(centring: Tensor, averaging: Tensor, spreading: Tensor, eps: Tensor, features: Tensor) -> Tensor:
    """The stock kernel takes one pixel at a time. Over so few channels, 1x1s are four times as fast."""
    batch, width, rows, columns = features.shape
    centred = pointwise(features, centring)
    # Broadcasting each pixel's scale over its channels is fast in fp32. In bf16 a third 1x1 must do it.
    broadcasts = centred.dtype == torch.float32 or not centred.is_cpu
    count = 1 if broadcasts else math.gcd(batch * rows * columns, PIXELS_PER_ROW)
    centred = side_by_side(centred, count)
    scale = pointwise(centred * centred, averaging[:count, : count * width], eps[:count]).rsqrt_()
    normed = centred.mul_(scale) if broadcasts else pointwise(scale, spreading[: count * width, :count], times=centred)
    return normed.permute(0, 2, 3, 1).view(batch, rows, columns, width).permute(0, 3, 1, 2)
