"""Finding the built-in adapters, and reading their facts without importing them."""

import pkgutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from gridmark import libraries
from gridmark.adapter import Target, Unavailable
from gridmark.base.errors import InputError
from gridmark.libraries import OPENCL, Facts, adapter_facts, built_in_libraries, read_facts
from gridmark.worker import loading
from project import ADAPTER, ROOT, SUMMARY, cubes

NEW_ADAPTER = f"""
from gridmark.libraries import NUMPY, Facts

FACTS = Facts(variables=NUMPY)
{ADAPTER}
"""


def test_one_new_file_adds_a_library(project):
    (project.use_a_copy_of_gridmark() / "libraries/brand_new.py").write_text(NEW_ADAPTER)
    project.suite(["brand-new"], cubes(8))
    project.snakemake(SUMMARY)
    assert project.summary()[["library", "status"]].values.tolist() == [["brand-new", "ok"]]


def test_the_folder_holds_only_adapters_and_the_base_class_in_the_manual():
    entries = {module.name.replace("_", "-") for module in pkgutil.iter_modules(libraries.__path__)}
    assert entries == {*adapter_facts(), "opencl-base"}


def test_an_adapter_provides_a_library_of_its_name_unless_it_lists_others():
    definitions = built_in_libraries()
    assert definitions["opencl-naive"] == {"adapter": "opencl-naive"}
    assert definitions["mkl"] == {"adapter": "cblas", "vendor": "mkl"}
    assert not {"cblas", "command"} & definitions.keys()


def test_reading_the_facts_imports_no_adapter():
    script = "import sys, gridmark.libraries as package; package.built_in_libraries(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "workflow/scripts", text=True).split()
    assert [name for name in modules if name.startswith("gridmark.libraries")] == ["gridmark.libraries"]


def test_only_the_statement_is_evaluated(project):
    source = "import absent\nFACTS = Facts(\n# why\n    variables=OPENCL,\n\n    trains=True,\n)\nraise SystemExit\n"
    assert read_facts(project.write("mine.py", source)) == Facts(variables=OPENCL, trains=True)
    assert read_facts(project.write("mine.py", ADAPTER)) is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("MINE = ()\nFACTS = Facts(variables=MINE)", "'MINE' is not defined; it may use only literals and BLAS"),
        ("FACTS = Facts(train=True)", "unexpected keyword argument 'train'"),
        ("FACTS = Facts(", "never closed"),
        ("FACTS = {}", "expected `FACTS = Facts"),
    ],
)
def test_bad_facts_are_refused_with_their_file(project, source, message):
    with pytest.raises(InputError, match=rf"mine\.py: .*{message}"):
        read_facts(project.write("mine.py", source))


def test_a_library_with_no_build_for_this_python_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlpack", None)  # makes its import fail
    monkeypatch.delitem(sys.modules, "gridmark.libraries.mlpack", raising=False)
    major, minor = sys.version_info[:2]

    def load(newest_python):
        monkeypatch.setitem(adapter_facts(), "mlpack", Facts(newest_python=newest_python))
        loading.load_adapter("mlpack", {}, Target("cpu", 1))

    with pytest.raises(Unavailable) as error:
        load((major, minor - 1))
    assert error.value.reason == (
        f"mlpack has no build for Python {major}.{minor}; "
        f"use Python {major}.{minor - 1}, or give the library an `environment` that has it"
    )
    for newest_python in [(major, minor), None]:
        with pytest.raises(ImportError):
            load(newest_python)


def test_the_newest_python_of_each_adapter_agrees_with_its_extra():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    markers = {
        extra: str(requirement.marker)
        for extra, requirements in extras.items()
        for requirement in map(Requirement, requirements)
        if "python_version" in str(requirement.marker)
    }
    limits = {name: facts.newest_python for name, facts in adapter_facts().items() if facts.newest_python}
    assert markers == {name: f'python_version < "{major}.{minor + 1}"' for name, (major, minor) in limits.items()}
