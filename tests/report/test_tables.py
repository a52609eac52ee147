import random
import shutil
import subprocess
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
import pytest

from gridmark.base.numbers import supported
from gridmark.report.closing import print_outcome
from gridmark.report.methods import methods
from gridmark.report.tables import write_tables
from gridmark.results import load_summary
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.model import Model
from gridmark.workloads.routines import Routine
from invented import invent
from project import need_system_package

NAMES = ["a_b%c&d<e>f=g", '[1]*#$^~\\input{x}|"--é中', "mkl", "blis", "numpy", "=x"]
PAPER = r"""\documentclass{article}\usepackage{booktabs,longtable}\input{numbers}\begin{document}
\input{methods}

Speed: \gridmark{gemm/float32/%s/speedup} in \gridmark{gemm/float32/8x8x8/mkl/time}.

\input{gemm-float32}

\input{rankings}\end{document}"""


def compiled(key):
    Path("paper.tex").write_text(PAPER % key)
    return subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"], capture_output=True, text=True, errors="replace"
    )


def test_rounding_follows_the_interval():
    assert supported(1.23456, 1.19, 1.28) == ("1.23", "0.05")
    assert supported(1234.5, 1220, 1251) == ("1,234", "17") and supported(1.23456, float("nan"), float("nan")) == (
        "1.23",
        "",
    )
    rng = random.Random(0)
    for _ in range(500):
        value, share = 10 ** rng.uniform(-3, 5), 10 ** rng.uniform(-4, 1)
        shown, half = (
            float(text.replace(",", "")) for text in supported(value, value / (1 + share), value * (1 + share))
        )
        assert shown > 0 and abs(shown - value) <= half / 2 and value * share <= half * 1.000001 <= 1.4 * value * share


@pytest.mark.system_packages
def test_a_paper_compiles_and_names_stay_text(project):
    invent([Gemm(m=size, n=8, k=8) for size in range(8, 53)], NAMES, hardware="R&D #1")
    write_tables(load_summary(history=True), project.folder)
    assert r"a_b%c\&d\<e\>f=g" in Path("gemm-float32.md").read_text() and "R\\&D" in Path("methods.md").read_text()
    assert "'=x" in pd.read_csv("gemm-float32.csv")["library"].tolist()

    need_system_package(shutil.which("pdflatex"), "pdflatex")
    done = compiled("a_b(25)c(26)d(3c)e(3e)f=g")
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.run(["pdftotext", "paper.pdf", "-"], capture_output=True, text=True, check=True).stdout
    assert "b%c&d<e>f=g" in text and r"\input{x}|" in text and "R&D #1" in text
    assert "gridmark has no number" in compiled("absent").stdout


def test_the_methods_say_which_weights_models_had(project):
    invent([Gemm(m=8, n=8, k=8)], ["mkl"])
    assert "weights" not in methods(load_summary(history=True))
    invent([Model(model="net")], ["mnn"])
    assert "with seeded and calibrated weights" in methods(load_summary(history=True))
    invent([Model(model="net", pretrained=True)], ["mnn"])
    assert "with the same weights" in methods(load_summary(history=True))


def test_routines_have_a_score_over_the_cases_that_all_finished(project, capsys):
    shared = [Routine(routine=name) for name in ["harris", "solve"]]
    invent([*shared, Routine(routine="pairwise", size=2048)], ["numpy"])
    invent(shared, ["cupy"])
    write_tables(history := load_summary(history=True), project.folder)
    scored = history[(history["library"] == "numpy") & (history["size"] == 512)]
    score = pd.read_csv("scores.csv").set_index("contender").loc["numpy", ["score", "low", "high"]]
    assert score.tolist() == pytest.approx(
        [geometric_mean(1 / scored[column]) for column in ["median_s", "high_s", "low_s"]]
    )
    assert "{routine/float64/numpy/score}" in Path("numbers.tex").read_text()
    print_outcome(history)
    assert "Score: routine float64" in capsys.readouterr().out
