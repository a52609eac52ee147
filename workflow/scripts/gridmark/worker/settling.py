"""Bringing a fresh process to one known state, before it loads a library."""

import numpy as np

from gridmark.machine import linux

# Just under the largest block that glibc will ever keep in its heap.
LARGEST_KEPT_BYTES = (32 << 20) - (128 << 10)


def end_idle_threads() -> None:
    """Importing NumPy starts OpenBLAS's threads, which spin for a while and would compete with the measured library.

    OpenBLAS ends them before a fork, and starts them again only if it is called.
    """
    linux.fork_and_wait()


def settle_allocator() -> None:
    """Free one large block, after which glibc reuses smaller ones and stops taking each fresh from the kernel.

    Without this, a call that makes temporaries is up to six times slower or not, depending on the cases before it.
    """
    np.empty(LARGEST_KEPT_BYTES, np.uint8)
