"""Environments under envs/ besides the default one. Each is built once for a user, when it is first needed."""

import logging
import subprocess
from pathlib import Path

import platformdirs

from gridmark.digests import file_digest
from gridmark.errors import Unavailable
from gridmark.home import HOME

log = logging.getLogger(__name__)


def folder_of(name: str) -> Path:
    return platformdirs.user_cache_path("gridmark") / "environments" / f"{name}-{file_digest(_recipe(name))[:12]}"


def interpreter(folder: Path) -> str:
    return str(folder / "prefix/bin/python")


def build(folder: Path) -> None:
    recipe = _recipe(folder.name.rpartition("-")[0])
    command = ["bash", str(HOME / "run"), "--build", str(recipe), str(folder / "prefix")]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    log.info("%s", done.stdout)
    if done.returncode:
        raise Unavailable(f"envs/{recipe.name} could not be installed: {done.stdout.strip().splitlines()[-1]}")


def _recipe(name: str) -> Path:
    return HOME / f"envs/{name}.yaml"
