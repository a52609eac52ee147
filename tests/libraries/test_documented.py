"""The example adapters in docs/libraries.md, both as printed and with a typo."""

import re

from gridmark.report.closing import print_outcome
from gridmark.results import load_summary
from project import ROOT

EINSUM, KERNEL = re.findall(r"```python\n(.*?)```", (ROOT / "docs/libraries.md").read_text(), re.DOTALL)


def test_the_examples_work_and_a_slip_is_named_with_its_line(project, capsys):
    project.adapter("einsum", EINSUM)
    project.adapter("kernel", KERNEL)
    project.adapter("in-c", KERNEL.replace("real sum", "rael sum"))
    project.adapter("in-python", EINSUM.replace("case.is_scaled", "case.scaled"))
    project.suite(["numpy", *project.config["libraries"]], [{"m": 130, "n": 70, "k": 90}])
    rows = project.measure().set_index("library")
    assert rows.loc[["einsum", "kernel"], "status"].tolist() == ["ok", "ok"]
    assert re.search("does not compile: .*line 4:.*rael", rows["reason"]["in-c"])
    assert rows["reason"]["in-python"].endswith("(in-python.py, line 12)")

    print_outcome(load_summary(history=True))
    assert {"einsum", "kernel", "numpy"} <= set(capsys.readouterr().out.partition("Not measured")[0].split())
