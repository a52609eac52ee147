"""Install a recipe, which is a conda environment file, with micromamba, mamba or conda. Without them, pip's part only.

./run calls this file as a script before gridmark is installed, so it imports nothing but PyYAML.
"""

import compileall
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import IO, NamedTuple

import yaml

OLDEST_WORKER_PYTHON = "3.11"


class Recipe(NamedTuple):
    conda: list[str]
    pip: list[str]


def read_recipe(path: Path) -> Recipe:
    entries = yaml.safe_load(path.read_bytes())["dependencies"]
    conda = [entry.removeprefix("conda-forge::") for entry in entries if isinstance(entry, str)]
    return Recipe(conda, [package for entry in entries if isinstance(entry, dict) for package in entry["pip"]])


def find_manager() -> str | None:
    """The shell hooks of micromamba and conda define functions, which show here only through the two variables."""
    names = ["micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE", ""), os.environ.get("CONDA_EXE", "")]
    return next(filter(None, map(shutil.which, names)), None)


class Installer:
    """Each method raises CalledProcessError if its tool fails. What the tools print goes to `output`."""

    def __init__(self, prefix: Path, output: IO[str] | None = None) -> None:
        self.prefix, self.output, self.manager = prefix, output, find_manager()

    def run(self, *command: str | Path) -> None:
        variables = {"PATH": f"{self.prefix}/bin{os.pathsep}{os.environ['PATH']}", "PYTHONNOUSERSITE": "1"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": self.output, "stderr": self.output}
        subprocess.run(command, env=os.environ | variables, check=True, **streams)  # type: ignore[call-overload]

    def conda(self, verb: str, *packages: str) -> None:
        assert self.manager
        channel = ["--override-channels", "--channel", "conda-forge"]
        self.run(self.manager, verb, "--quiet", "--yes", "--prefix", self.prefix, *channel, *packages)

    def pip(self, *arguments: str) -> None:
        self.run(self.prefix / "bin/python", "-m", "pip", "install", "--quiet", *arguments)


def create_environment(recipe: Path, installer: Installer) -> None:
    """Build a library's own environment: all of the recipe, and the Python and NumPy that a worker needs."""
    conda, pip = read_recipe(recipe)
    if installer.manager:
        has_python = any(_package_name(package) == "python" for package in conda)
        installer.conda("create", *([] if has_python else [f"python>={OLDEST_WORKER_PYTHON}"]), "pip", *conda)
    else:
        installer.run(sys.executable, "-m", "venv", installer.prefix)
    installer.pip("numpy", *pip)


def fill_default_environment(clone: Path, installer: Installer) -> None:
    """Install what this platform has of envs/default.yaml, then gridmark, whose own requirements must be met."""
    conda, pip = read_recipe(recipe := clone / "envs/default.yaml")
    if not (installer.prefix / "conda-meta").is_dir():  # a venv, which was made before a manager was installed
        installer.manager = None
    if installer.manager:
        _install_what_exists(conda, lambda packages: installer.conda("install", *packages))
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as pins:
        print(*pip, sep="\n", file=pins, flush=True)

        def install_wheels(packages: Sequence[str]) -> None:
            installer.pip("--constraint", pins.name, "--only-binary", ",".join(map(_package_name, packages)), *packages)

        _install_what_exists(pip, install_wheels)
    installer.run("bash", recipe.with_suffix(".post-deploy.sh"))
    installer.pip("--editable", str(clone) if installer.manager else f"{clone}[blas]")
    if (old := installer.prefix.with_name(f"{installer.prefix.name}.old")).exists():
        _carry_over(old, installer)
        shutil.rmtree(old)
    # Where Python is told to write no bytecode, each of a run's many processes would compile gridmark again.
    compileall.compile_dir(clone / "workflow/scripts", quiet=2)


def _carry_over(old: Path, installer: Installer) -> None:
    """Install what pip had put in an earlier environment and the new one lacks: the user has added it."""

    def packages_in(prefix: Path) -> dict[str, metadata.Distribution]:
        folders = list(map(str, prefix.glob("lib/python*/site-packages")))
        return {package.name: package for package in metadata.distributions(path=folders)}

    present = packages_in(installer.prefix)
    for name, package in packages_in(old).items():
        if name in present or (package.read_text("INSTALLER") or "").strip() == "conda":
            continue
        # A package from a folder or repository may share its name with a stranger's in the index.
        if package.read_text("direct_url.json") or not _succeeds(
            installer.pip, "--no-deps", f"{name}=={package.version}"
        ):
            print(f"gridmark: {name} was in the old environment; install it again if you need it", file=sys.stderr)


def _succeeds(install: Callable[..., None], *arguments: str) -> bool:
    try:
        install(*arguments)
    except subprocess.CalledProcessError:
        return False
    return True


def _install_what_exists(packages: Sequence[str], install: Callable[[Sequence[str]], None]) -> None:
    """Try all at once. If that fails, try one at a time and leave out those that have no build here."""
    try:
        install(packages)
    except subprocess.CalledProcessError:
        if len(packages) == 1:
            print(f"gridmark: {packages[0]} cannot be installed here; its cases will be unavailable", file=sys.stderr)
            return
        print("gridmark: trying the packages one at a time", file=sys.stderr)
        for package in packages:
            _install_what_exists([package], install)


def _package_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement, maxsplit=1)[0]


if __name__ == "__main__":
    try:
        fill_default_environment(Path(sys.argv[1]), Installer(Path(sys.argv[2])))
    except subprocess.CalledProcessError:
        sys.exit("gridmark: the environment could not be built; the installer's message is above")
