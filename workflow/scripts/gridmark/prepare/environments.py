"""Environments besides the default one. Each is built from its recipe once for a user, when it is first needed."""

import logging
import re
import subprocess
import tempfile
from pathlib import Path

import platformdirs

from gridmark.base.digests import file_digest
from gridmark.base.errors import Unavailable, say
from gridmark.config.recipes import read_recipe
from gridmark.home import HOME
from gridmark.prepare.install import Installer, create_environment

log = logging.getLogger(__name__)

RECIPES = HOME / "envs"


def with_size(recipe: Path) -> str:
    """A recipe's name for a message, with the size of its download if it states one."""
    size = read_recipe(recipe).download_gb
    return f"{recipe.name} (a download of about {size:g} GB)" if size else recipe.name


def folder_of(recipe: Path) -> Path:
    name = re.sub(r"\W+", "-", recipe.stem, flags=re.ASCII)
    return platformdirs.user_cache_path("gridmark") / "environments" / f"{name}-{file_digest(recipe)[:12]}"


def interpreter(folder: Path) -> str:
    return str(folder / "prefix/bin/python")


def build(recipe: Path, folder: Path) -> None:
    say(f"installing {with_size(recipe)} in {folder}, once; it may take minutes")
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            create_environment(recipe, Installer(folder / "prefix", output))
        except subprocess.CalledProcessError as error:
            output.seek(0)
            log.info("%s", printed := output.read().strip())
            raise Unavailable(f"{recipe.name} could not be installed: {printed.rpartition('\n')[2]}") from error
