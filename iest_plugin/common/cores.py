"""The number of threads that CPU-bound work may use."""

import os


def get_core_count() -> int:
    """Return the cores within the affinity mask and the cgroup quota, up to OMP_NUM_THREADS.

    Dask and other schedulers set OMP_NUM_THREADS to divide a machine among their workers.
    """
    from joblib import cpu_count

    thread_limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if thread_limit.isdecimal() and int(thread_limit) > 0:
        return min(cpu_count(), int(thread_limit))
    return cpu_count()
