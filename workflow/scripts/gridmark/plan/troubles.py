"""Telling a passing trouble, which the next run tries again, from a library's lasting failure."""

import errno
import os
import re

from gridmark.config.study import Effort
from gridmark.prepare.steps import SHARED_STEPS
from gridmark.store import Entry

# Errors that say something of the machine at that moment, and nothing of the library.
SHORTAGES = ["ENOSPC", "EDQUOT", "EFBIG", "EROFS", "EIO", "ENOMEM", "EMFILE", "ENFILE", "EAGAIN", "EBUSY"]
NETWORK = ["ETIMEDOUT", "ENETUNREACH", "EHOSTUNREACH", "ECONNRESET", "ECONNREFUSED"]
TROUBLE = re.compile(
    "|".join(
        [
            *(re.escape(os.strerror(getattr(errno, name))) for name in [*SHORTAGES, *NETWORK]),
            r"out.of.(host.|device.)?(memory|resources)|bad_alloc|MemoryError|(can't|failed to|unable to) allocate",
            r"ALLOC(ATION)?_FAIL|can't start new thread|busy or unavailable",
            r"(killed by|died with <Signals.) ?SIG(KILL|TERM|INT|HUP|XFSZ|XCPU)",
        ]
    ),
    re.IGNORECASE,
)


def why_try_again(failed: Entry, effort: Effort) -> str | None:
    """Why a stored failure does not stand, or None if it does."""
    reason = failed.reason or ""
    if failed.status == "timeout" and effort.timeout > (failed.timeout_s or 0):
        return "stored with a shorter timeout"
    if failed.status == "oom":
        return "out of memory last time"
    # Whatever stopped an export or an environment's build, it was not the library. Their tools seldom name the cause.
    if failed.status not in ("unsupported", "timeout") and reason.startswith(tuple(SHARED_STEPS.values())):
        return "not prepared last time"
    return "stopped by a passing trouble last time" if failed.status != "wrong" and TROUBLE.search(reason) else None
