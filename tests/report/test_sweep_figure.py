import random
from pathlib import Path

import altair as alt
import pandas as pd
import vl_convert

from gridmark.base.variants import in_natural_order
from gridmark.config.figure_kinds import Figure
from gridmark.report.figures import drawings
from gridmark.report.looks import Looks
from gridmark.results import load_summary
from gridmark.workloads.gemm import Gemm
from invented import invent
from project import cubes


def summary(times, sizes=(64,)):
    """Each library takes its time, within 5%, on every case. None is a crash."""
    invent([Gemm(m=size, n=size, k=size) for size in sizes], list(times))
    rows = load_summary()
    time = rows["library"].map(times).astype(float)
    status = rows["status"].mask(time.isna(), "crashed")
    return rows.assign(median_s=time, low_s=0.95 * time, high_s=1.05 * time, status=status)


def sweep(rows, **filters):
    """The figure's data, and its SVG."""
    drawn = next(drawings(rows, [Figure("sweep", "mine", filters, title=None)]))
    assert drawn.figure.kind == "sweep"
    alt.ConcatChart.validate(drawn.spec | {"datasets": {}})
    return drawn.data, vl_convert.vegalite_to_svg(drawn.spec)


def test_the_best_setting_is_marked_and_a_failure_is_shown(project):
    data, svg = sweep(summary({"mkl": 0.1, "mine[tile=8]": 2, "mine[tile=16]": 1, "mine[tile=128]": None}))
    assert data[["value", "won"]].values.tolist() == [["8", False], ["16", True], ["128", False]]
    assert "64x64x64: tile=16 is best" in svg and "(crashed)" in svg and svg.count(">×</text>") == 1


def test_overlapping_intervals_tie_and_each_library_has_its_own_best(project):
    rows = summary({"a[form=x]": 1, "a[form=y]": 1.08, "a[form=z]": 1.2, "b[tile=1]": 7, "b[tile=2]": 9})
    data, svg = sweep(rows)
    assert data["panel"].unique().tolist() == ["64x64x64, a: form=x and form=y tie", "64x64x64, b: tile=1 is best"]
    assert svg.count('stroke-dasharray="2,1.5"') == 2
    assert sweep(rows, library=["b", "a[form=z]"])[0]["library"].tolist() == ["a[form=z]", "b[tile=1]", "b[tile=2]"]


def test_the_option_with_most_values_is_the_axis_and_the_others_are_lines(project):
    times = {f"mine[fused={fused}][tile={tile}]": tile + fused for fused in (0, 1) for tile in (1, 2, 4)}
    data, _ = sweep(summary(times))
    assert set(data["option"]) == {"tile"} and set(data["line"]) == {"mine[fused=0]", "mine[fused=1]"}


def test_an_earlier_sweep_over_other_options_stands_apart(project):
    data, _ = sweep(summary({"mine[tile=1]": 1, "mine[tile=2]": 2, "mine[unroll=1]": 4, "mine[unroll=2]": 3}))
    assert data.loc[data["won"], "library"].tolist() == ["mine[tile=1]", "mine[unroll=2]"]


def test_many_cases_make_a_grid_whose_data_has_them_all(project):
    data, svg = sweep(summary({"mine[tile=8]": 2, "mine[tile=16]": 1, "mine[tile=32]": None}, range(1, 71)))
    assert len(data) == 210 and set(data.loc[data["won"], "setting"]) == {"tile=16"}
    assert set(data["share"].dropna()) == {0.5, 1} and svg.count(">×</text>") == 35


def test_there_is_no_figure_without_a_variant_that_passed(project):
    assert "sweep" not in [drawn.figure.kind for drawn in drawings(summary({"mkl": 1, "mine[tile=8]": None}))]


def test_variants_look_different_and_stand_in_the_order_of_their_values():
    rng = random.Random(3)
    for count in [2, 9, 100]:
        values = sorted(rng.sample(range(-50, 5000), count))
        names = [f"mine[tile={value}]" for value in values]
        looks = Looks(["mkl", "other", *rng.sample(names, count)])
        shown = looks.in_order(["mkl", "other", *names])
        assert shown == ["mkl", "other", *names] and len({looks.looks[name] for name in shown}) == count + 2
        assert count > 9 or all(len({looks.looks[name][part] for name in names}) == count for part in (0, 1))
    assert in_natural_order(["0.5", "1e-05", "-2", "0.25"]) == ["-2", "1e-05", "0.25", "0.5"]


def test_the_store_alone_gives_the_figure_the_page_and_the_macros(project):
    invent([Gemm(m=8, n=8, k=8)], ["mkl", "mine[tile=8]", "mine[tile=16]"])
    project.define("mine", adapter="gone.py", tile=[8, 16])
    project.suite(["mkl", "mine"], cubes(8), baseline="mine[tile=8]")
    project.snakemake("figures")
    folder = Path("results/study")
    assert pd.read_csv(folder / "figures/gemm-float32-sweep.csv")["value"].tolist() == [8, 16]
    assert "figures/gemm-float32-sweep.pdf" in (folder / "report.html").read_text()
    assert "{gemm/float32/mine[tile=16]/speedup}" in (folder / "tables/numbers.tex").read_text()


def test_a_programs_sweep_is_drawn_in_its_own_unit(project):
    options = {"arguments": ["echo", "{level}"], "pattern": r"(\d+)", "unit": "frames/s", "better": "higher"}
    project.define("mine", adapter="command", placeholders={"level": [20, 90, "none"]}, **options)
    project.write("study.yaml", "benchmarks: [{workload: command, libraries: mine, test: Decoding}]")
    (drawn,) = drawings(project.measure())
    assert drawn.name == "command-sweep" and drawn.data["won"].tolist() == [False, True, False]
    assert drawn.data["rate"].tolist()[:2] == [20, 90]
    assert "frames/s; higher is better" in vl_convert.vegalite_to_svg(drawn.spec)
