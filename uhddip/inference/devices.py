"""Choosing the device and the precision, and moving arrays there."""

import os

import numpy as np
import torch

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def choose_device(device: str | torch.device | None = None) -> torch.device:
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        chosen = torch.device(device)
        torch.empty(0, device=chosen)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"device {device} is not available here") from error
    return chosen


def launched_on_cpu() -> bool:
    """Whether launched processes work on the CPU: there is no GPU, or `accelerate launch --cpu` said so."""
    return not torch.cuda.is_available() or os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"


def choose_dtype(device: torch.device, dtype: str | torch.dtype | None = None) -> torch.dtype:
    """Half precision where the hardware has it. Emulated, it is slower than fp32."""
    if dtype is not None:
        if (chosen := DTYPES.get(str(dtype).removeprefix("torch."))) is None:
            raise ValueError(f"unknown precision {dtype}; choose from {', '.join(DTYPES)}")
        return chosen
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def upload(array: np.ndarray, device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(array)
    if device.type == "cuda":  # only a copy from page-locked memory can overlap with arithmetic
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=True)
