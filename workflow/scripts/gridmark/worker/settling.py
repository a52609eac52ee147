"""Bringing a fresh process to one known state, before it loads a library."""

import os

import numpy as np

# Just under the most that glibc will ever keep in its heap.
LARGEST_KEPT_BYTES = (32 << 20) - (128 << 10)


def end_idle_threads() -> None:
    """Importing NumPy starts OpenBLAS's threads, which spin for a while and would get in a library's way.

    OpenBLAS ends them before a fork, and starts them again if it is called.
    """
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)


def settle_allocator() -> None:
    """glibc takes a block fresh from the kernel, page fault by page fault, until it has once freed a larger one.

    A call that makes temporaries would be up to six times slower or not, by which cases came before it.
    """
    np.empty(LARGEST_KEPT_BYTES, np.uint8)
