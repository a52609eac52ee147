"""Starting a module of gridmark in another interpreter."""

from gridmark.home import PACKAGE

# Imports this very copy of gridmark in any interpreter. Neither its folder nor the working folder stays on the
# path, where they could shadow a library.
BOOTSTRAP = (
    "import sys; sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]; import gridmark, runpy; del sys.path[0]; "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)


def python_command(python: str, module: str) -> list[str]:
    return [python, "-c", BOOTSTRAP, str(PACKAGE.parent), module]
