"""Setting up a process that does nothing but train."""

import ctypes
import platform

import cv2
import torch

from ..machine import thread_count

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def tune_process(threads: int | None = None) -> int:
    """Take this process's share of the cores, and return it."""
    threads = threads or thread_count()
    torch.set_num_threads(threads)
    cv2.setNumThreads(1)  # crops are small, and are already cut side by side
    if platform.libc_ver()[0] == "glibc":
        # Each step frees what the next needs. Handing it back to the kernel in between can double a CPU step's time.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 1 << 30)
    return threads
