"""Starting gridmark's own processes, and making sure that none outlives its run."""

import ctypes
import signal
import sys
from pathlib import Path

PR_SET_PDEATHSIG = 1
# Imports this very copy of gridmark in any interpreter. Neither its folder nor the working folder stays on the
# path, where they could shadow a library.
BOOTSTRAP = (
    "import sys; sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]; import gridmark, runpy; del sys.path[0]; "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)


def python_command(python: str, module: str) -> list[str]:
    return [python, "-c", BOOTSTRAP, str(Path(__file__).parents[1]), module]


def die_with_parent(how: signal.Signals = signal.SIGKILL) -> None:
    if sys.platform == "linux":  # figures are drawn elsewhere too
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, how.value)
