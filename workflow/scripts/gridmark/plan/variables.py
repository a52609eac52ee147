"""The environment variables that steer libraries."""

import os
from collections.abc import Sequence

from gridmark.config.study import Library
from gridmark.machine.workers import KERNEL_OVERRIDES

THREAD_COUNTS = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "POCL_CPU_MAX_CU_COUNT",
    "POCL_MAX_PTHREAD_COUNT",
    "DPCPP_CPU_NUM_CUS",
    "LP_NUM_THREADS",
]
ALLOCATOR = ("MALLOC_", "GLIBC_TUNABLES")
# Importing threadpoolctl sets the last, so only some of gridmark's own processes have it.
IGNORED = {*THREAD_COUNTS, "KMP_DUPLICATE_LIB_OK", *KERNEL_OVERRIDES}


def of(library: Library) -> dict[str, str]:
    """Those of the user's shell that concern a library, and those of its definition."""
    return inherited(library.facts.variables) | library.variables


def inherited(prefixes: tuple[str, ...]) -> dict[str, str]:
    """The user's variables with these prefixes. Left out are thread counts, which the device sets, and paths."""
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith((*prefixes, *ALLOCATOR)) and name not in IGNORED and not value.startswith("/")
    }


def for_cpus(cpus: Sequence[int]) -> dict[str, str]:
    """The variables that give a library one thread for each of these CPUs.

    OpenMP's threads are left unbound: binding pins the main thread too, and with it any pool that starts later.
    """
    defaults = {
        "MKL_DYNAMIC": "FALSE",  # or MKL would use fewer threads than it is asked to
        # PoCL binds its threads to CPUs 0, 1, ... whether or not they were given to it.
        "POCL_AFFINITY": str(int(sorted(cpus) == list(range(len(cpus))))),
    }
    chosen = {name: os.environ.get(name, value) for name, value in defaults.items()}
    return chosen | dict.fromkeys(THREAD_COUNTS, str(len(cpus)))
