"""What this process may use of the machine."""

import os


def core_count() -> int:
    """The cores that this process may run on, which in a container are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_count() -> int:
    """How many processes a launcher started for this job, on all machines."""
    return int(os.environ.get("WORLD_SIZE", 1))


def thread_count() -> int:
    """This process's share of the cores, or OMP_NUM_THREADS. Launchers set that to 1 unasked, so 1 does not count."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit() and int(requested) > 1:
        return int(requested)
    return max(1, core_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def under_launcher() -> bool:
    return "ACCELERATE_MIXED_PRECISION" in os.environ or "LOCAL_RANK" in os.environ
