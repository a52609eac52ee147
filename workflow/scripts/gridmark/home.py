"""Where the Snakefile and config/ are: the root of a clone, or the shared data of an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def _find_home() -> Path:
    if (PACKAGE.parents[2] / "Snakefile").exists():
        return PACKAGE.parents[2]
    return next(home for folder in PACKAGE.parents if (home := folder / "share/gridmark").exists())


HOME = _find_home()
SNAKEFILE = str(HOME / "Snakefile")
