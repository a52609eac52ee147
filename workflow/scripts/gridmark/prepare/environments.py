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
    """The recipe of a library's environment, or None if it runs in gridmark's or in one that exists.

    Some libraries of the default environment are CPU builds, which cuda.yaml replaces on an NVIDIA card. If gridmark
    is installed in an environment of the user's, its libraries are measured as they are.
    """
    prefix = Path(sys.prefix)
    is_default = prefix == HOME / ".environment" or prefix.parent.parts[-2:] == (".snakemake", "conda")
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
