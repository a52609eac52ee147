"""Environments besides the default one. Each is built from its recipe once for a user, when it is first needed."""

import logging
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

from gridmark.base.digests import file_digest
from gridmark.base.errors import Unavailable
from gridmark.config.study import Library
from gridmark.home import HOME
from gridmark.prepare.install import Installer, create_environment

log = logging.getLogger(__name__)

RECIPES = HOME / "envs"


def recipe_of(library: Library, has_cuda: bool) -> Path | None:
    """The default environment's builds are for CPUs. In an environment of the user's, it is theirs that count."""
    is_default = Path(sys.prefix) == HOME / ".environment" or Path(sys.prefix).parent.parts[-2:] == (
        ".snakemake",
        "conda",
    )
    needs_cuda = has_cuda and library.facts.has_cuda_build and is_default and not library.python
    return library.recipe or (RECIPES / "cuda.yaml" if needs_cuda else None)


def folder_of(recipe: Path) -> Path:
    name = re.sub(r"\W+", "-", recipe.stem, flags=re.ASCII)
    return platformdirs.user_cache_path("gridmark") / "environments" / f"{name}-{file_digest(recipe)[:12]}"


def interpreter(folder: Path) -> str:
    return str(folder / "prefix/bin/python")


def build(recipe: Path, folder: Path) -> None:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            create_environment(recipe, Installer(folder / "prefix", output))
        except subprocess.CalledProcessError as error:
            output.seek(0)
            log.info("%s", printed := output.read().strip())
            raise Unavailable(f"{recipe.name} could not be installed: {printed.rpartition('\n')[2]}") from error
