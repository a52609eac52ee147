"""What gridmark reads from Snakemake's undocumented attributes. A release of Snakemake that moves one fails here."""

import json
import re

import pytest

from gridmark.home import PACKAGE
from project import ROOT

SNAKEFILE = """
import json
from gridmark.workflow import internals

IS_MODULE = internals.is_module(workflow)

def report(wildcards):
    found = internals.command_line(workflow)._asdict() | {"module": IS_MODULE, "name": internals.name_of(rules, "a")}
    with open("found.json", "w") as file:
        json.dump(found, file, default=lambda value: sorted(value) if isinstance(value, set) else value.name)
    return []

rule a:
    input: report
"""
AS_A_MODULE = 'module inner:\n    snakefile: "inner.smk"\n\nuse rule * from inner as inner_*\n'
PLAIN = {"targets": [], "force_all": False, "forced": [], "config_files": [], "config_pairs": [], "module": False}
PLAIN |= {
    "is_dry_run": False,
    "runs_jobs": True,
    "is_spawned": False,
    "submits_jobs": False,
    "uses_conda": False,
    "name": "a",
}


@pytest.mark.parametrize(
    ("snakefile", "arguments", "expected"),
    [
        (
            SNAKEFILE,
            "a --forcerun a --configfile more.yaml --config size=2",
            {"targets": ["a"], "forced": ["a"], "config_files": ["more.yaml"], "config_pairs": ["size=2"]},
        ),
        (SNAKEFILE, "--dry-run --forceall", {"is_dry_run": True, "runs_jobs": False, "force_all": True}),
        (SNAKEFILE, "--rulegraph --sdm conda", {"runs_jobs": False, "uses_conda": True}),
        (AS_A_MODULE, "inner_a", {"targets": ["inner_a"], "module": True, "name": "inner_a"}),
    ],
    ids=["run", "dry run", "graph", "module"],
)
def test_the_command_line_is_read_as_it_was_given(project, snakefile, arguments, expected):
    """tests/cluster/test_generic.py holds `submits_jobs` to a real executor."""
    project.write("inner.smk", SNAKEFILE)
    project.write("more.yaml", "colour: red")
    project.use_snakefile(snakefile)
    project.snakemake(*arguments.split())
    assert json.loads((project.folder / "found.json").read_text()) == PLAIN | expected


def test_no_other_file_reaches_into_snakemake():
    files = [*PACKAGE.rglob("*.py"), *ROOT.glob("workflow/rules/*"), ROOT / "Snakefile"]
    attribute = re.compile(r"(?<![\w./])_?workflow\.(?!current_basedir)\w|\._workflow\.|\)\.rule\.")
    assert [path.name for path in files if attribute.search(path.read_text())] == ["internals.py"]
