"""What a library's `environment` names: a recipe to build, or an interpreter that exists."""

import os
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from gridmark.base.errors import unknown
from gridmark.config.documents import Document, Route, Section, first_problem
from gridmark.config.settings import Configuration
from gridmark.home import HOME

SUFFIXES = (".yaml", ".yml")


class PipSection(Section):
    pip: list[str]


class GpuSection(Section):
    """The cards and adapters that one of gridmark's own recipes is chosen for."""

    runtime: Literal["cuda", "hip"]
    driver: int  # the lowest major version of the runtime that the driver must support
    adapters: dict[str, float]  # each with the lowest compute capability that it runs on
    in_default: dict[str, float] = {}  # noqa: RUF012 (the same for those that the default environment has)


class RecipeSection(Section):
    name: str | None = None
    download_gb: float | None = None
    gpu: GpuSection | None = None
    channels: list[Literal["conda-forge", "nodefaults"]] = []  # noqa: RUF012
    dependencies: list[str | PipSection]


def environment_named(config: Configuration, route: Route, name: str) -> tuple[str | None, Path | None]:
    """Return (interpreter, None) or (None, recipe). A recipe in the working folder's envs/ overrides a built-in one."""
    path = config.path(route, name)
    python = path / "bin/python" if path.is_dir() else path
    if python.is_file() and os.access(python, os.X_OK) and path.suffix not in SUFFIXES:
        return str(python), None
    files = (file for folder in [HOME, Path.cwd()] for file in sorted((folder / "envs").glob("*")))
    named = {file.stem: file for file in files if file.suffix in SUFFIXES}
    if not (recipe := path if path.suffix in SUFFIXES and path.is_file() else named.get(name)):
        problem = f"there is none at {python}, and in envs/: {unknown('environment', name, named)}"
        raise config.error(route, f"expected a Python interpreter or the folder of an environment; {problem}")
    read_recipe(recipe)
    return None, recipe


def read_recipe(path: Path) -> RecipeSection:
    document = Document.read(path)
    try:
        return RecipeSection.model_validate(document.data)
    except ValidationError as error:
        raise document.error(*first_problem(error)) from error
