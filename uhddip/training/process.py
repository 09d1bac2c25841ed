"""Setting up a process that does nothing but train."""

import ctypes
import os
import platform

import cv2
import torch

from ..machine import core_count

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def tune_process(threads: int | None = None) -> int:
    """Take this process's share of the cores, and return it."""
    if threads is None:
        # `accelerate launch` sets OMP_NUM_THREADS to 1 unasked, so only a larger number is the user's choice.
        requested = torch.get_num_threads() if os.environ.get("OMP_NUM_THREADS", "1") != "1" else None
        threads = requested or max(1, core_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    torch.set_num_threads(threads)
    cv2.setNumThreads(1)  # crops are small, and are already cut side by side
    if platform.libc_ver()[0] == "glibc":
        # Each step frees what the next needs. Handing it back to the kernel in between can double a CPU step's time.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 1 << 30)
    return threads
