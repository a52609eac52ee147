"""Starting gridmark's own processes, and making sure that none outlives its run."""

import ctypes
import signal
import sys
from pathlib import Path

PR_SET_PDEATHSIG = 1
# Imports this very copy of gridmark without leaving its folder on the path, where it could shadow a library.
BOOTSTRAP = (
    "import sys, runpy; sys.path.insert(0, sys.argv.pop(1)); import gridmark; del sys.path[0]; "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)


def python_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-c", BOOTSTRAP, str(Path(__file__).parents[1]), module]


def die_with_parent(how: signal.Signals = signal.SIGKILL) -> None:
    if sys.platform == "linux":  # figures are drawn elsewhere too
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, how.value)
