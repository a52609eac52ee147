import random
import re
import shutil
import subprocess
import unicodedata
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
import pytest

from gridmark.base.folders import STORE
from gridmark.base.numbers import ratios, supported, with_interval
from gridmark.config.figure_kinds import DeclaredTable
from gridmark.report.closing import print_outcome
from gridmark.report.methods import methods
from gridmark.report.tables import write_tables
from gridmark.results import load_summary
from gridmark.store import Store
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.model import Model
from gridmark.workloads.routines import Routine
from invented import failed, invent, invented
from project import need_system_package

NAMES = ["a_b%c&d<e>f=g", '[1]*#$^~\\input{x}|"--é中', "mkl", "blis", "numpy", "=x", "Größe Łąka λ≤β"]
PAPER = r"""\documentclass{article}\usepackage{booktabs,longtable}\input{numbers}\begin{document}
\input{methods}

Speed: \gridmark{gemm/float32/%s/speedup} in \gridmark{gemm/float32/8x8x8/mkl/time}.
Ends: \gridmark[interval]{gemm/float32/Größe Łąka λ(2264)β/speedup}, \gridmark[low]{gemm/float32/mkl/mean}.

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


def test_a_lopsided_interval_is_given_by_its_ends():
    assert with_interval(1.23456, 1.19, 1.28) == "1.23 ± 0.05" and with_interval(2, 0.274, 14.6) == "2.0 (0.2 to 14.6)"
    assert ratios(1.02, 1.0004, 1.04) == ("1.0200", "1.0004", "1.0400")


def test_a_suite_declares_tables(project):
    cases = [Gemm(m=size, n=8, k=8, dtype=dtype) for size in (8, 16, 32) for dtype in ["float32", "float64"]]
    invent(cases, ["blis", "mkl"])
    Store(STORE).append([failed(row) if "m=16" in row.case_id else row for row in invented(cases, ["numpy"])])
    small = {"dtype": ["float32"], "m": ["8", "16"], "library": ["numpy"]}
    declared = [DeclaredTable("speedup", "small", small, "mkl"), DeclaredTable("throughput", "all")]
    write_tables(history := load_summary(history=True), Path("tables"), declared)
    data = pd.read_csv("tables/small-speedup.csv")
    mkl, numpy = history.query("m == 8 and dtype == 'float32' and library != 'blis'")["median_s"]
    assert data["library"].tolist() == ["mkl", "numpy"] * 2 and data["low"][1] < mkl / numpy < data["high"][1]
    text = Path("tables/small-speedup.md").read_text()
    assert "wrong" in text and "Geometric mean" in text and "Shared cases" in text and "Speed-up over mkl" in text
    assert "GFLOP/s" in Path("tables/all-gemm-float64-throughput.tex").read_text()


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
    assert "Größe" in unicodedata.normalize("NFC", text) and "λ" in text and text.count("U+") == text.count("U+4E2D")
    assert re.search(r"Ends: [\d.]+× \([\d.]+× to [\d.]+×\), [\d.]+ ", text)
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
