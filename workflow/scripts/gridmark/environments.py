"""Environments besides the default one. Each is built from its recipe once for a user, when it is first needed."""

import logging
import re
import subprocess
import sys
from pathlib import Path

import platformdirs
import yaml

from gridmark.digests import file_digest
from gridmark.errors import Unavailable
from gridmark.home import HOME
from gridmark.study import Library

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
    (plain := folder / "recipe.yaml").write_text(_one_to_a_line(recipe), encoding="utf-8")
    command = ["bash", str(HOME / "run"), "--build", str(plain), str(folder / "prefix")]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    log.info("%s", done.stdout)
    if done.returncode:
        raise Unavailable(f"{recipe.name} could not be installed: {done.stdout.strip().splitlines()[-1]}")


def _one_to_a_line(recipe: Path) -> str:
    """As ./run reads it, and with what a worker needs."""
    given = yaml.safe_load(recipe.read_bytes())["dependencies"]
    conda = [
        re.sub(r"(?<=\w) +(?=\d)", "=", each).removeprefix("conda-forge::") for each in given if isinstance(each, str)
    ]
    pip = [package for each in given if isinstance(each, dict) for package in each["pip"]]
    has_python = any(re.match(r"python\b(?!-)", each) for each in conda)
    lines = [f"  - {each.replace(' ', '')}" for each in [*["python>=3.11"] * (not has_python), "pip", *conda]]
    return "\n".join(
        ["dependencies:", *lines, "  - pip:", *(f"      - {each.replace(' ', '')}" for each in ["numpy", *pip]), ""]
    )
