"""The shell command that starts a job."""

import shlex
import sys
from pathlib import Path

from gridmark.home import PACKAGE


def job_command(in_conda: bool) -> str:
    """`gridmark job`, spelt so that it starts this interpreter and this copy of gridmark from any shell."""
    return shlex.join(["python" if in_conda else _short(Path(sys.executable)), _short(PACKAGE), "job"])


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
