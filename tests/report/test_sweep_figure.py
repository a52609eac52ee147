import pytest
import vl_convert

from figure_reading import history
from gridmark.config.figure_kinds import Figure
from gridmark.report.figures import drawings
from gridmark.results import load_summary
from gridmark.workloads.gemm import Gemm
from invented import invent


def summary(times, sizes=(64,)):
    """Each library takes its time, within 5%, on every case. None is a crash."""
    invent([Gemm(m=size, n=size, k=size) for size in sizes], list(times))
    rows = load_summary(history=True)
    time = rows["library"].map(times).astype(float)
    status = rows["status"].mask(time.isna(), "crashed")
    return rows.assign(
        median_s=time, low_s=0.95 * time, high_s=1.05 * time, status=status, round_ids=None, relative_to=None
    )


def sweep(rows, **filters):
    """The figure's data, and its SVG."""
    drawn = next(drawings(rows, [Figure("sweep", "mine", filters, title=None)]))
    assert drawn.figure.kind == "sweep"
    return drawn.data, vl_convert.vegalite_to_svg(drawn.spec)


def test_the_best_setting_is_marked_and_a_failure_is_shown(project):
    data, svg = sweep(summary({"mkl": 0.1, "mine[tile=8]": 2, "mine[tile=16]": 1, "mine[tile=128]": None}))
    assert data[["value", "won"]].values.tolist() == [["8", False], ["16", True], ["128", False]]
    assert "64³: tile=16 is best" in svg and "Failed: mine[tile=128] on 64³." in svg and ">failed</text>" in svg


def test_overlapping_intervals_tie_and_each_library_has_its_own_best(project):
    rows = summary({"a[form=x]": 1, "a[form=y]": 1.06, "a[form=z]": 1.2, "b[tile=1]": 7, "b[tile=2]": 9})
    data, svg = sweep(rows)
    assert data["panel"].unique().tolist() == ["64³, a: form=x and form=y tie", "64³, b: tile=1 is best"]
    assert data["tied"].sum() == 2 and ">tied for best</text>" in svg
    assert sweep(rows, library=["b", "a[form=z]"])[0]["library"].tolist() == ["a[form=z]", "b[tile=1]", "b[tile=2]"]


def test_the_option_with_most_values_is_the_axis_and_the_others_are_lines(project):
    times = {f"mine[fused={fused}][tile={tile}]": tile + fused for fused in (0, 1) for tile in (1, 2, 4)}
    data, _ = sweep(summary(times))
    assert set(data["option"]) == {"tile"} and set(data["line"]) == {"mine[fused=0]", "mine[fused=1]"}
    assert set(next(drawings(load_summary(history=True), [Figure("sweep", "mine", x="fused")])).data["option"]) == {
        "fused"
    }


def test_an_earlier_sweep_over_other_options_stands_apart(project):
    data, _ = sweep(summary({"mine[tile=1]": 1, "mine[tile=2]": 2, "mine[unroll=1]": 4, "mine[unroll=2]": 3}))
    assert data.loc[data["won"], "library"].tolist() == ["mine[tile=1]", "mine[unroll=2]"]


def test_many_cases_make_a_grid_whose_data_has_them_all(project):
    data, svg = sweep(summary({"mine[tile=8]": 2, "mine[tile=16]": 1, "mine[tile=32]": None}, range(1, 71)))
    assert len(data) == 210 and set(data.loc[data["won"], "setting"]) == {"tile=16"}
    assert set(data["share"].dropna()) == {0.5, 1} and "one in 2 of the 70 cases" in svg and ">failed</text>" in svg


def test_there_is_no_figure_without_a_variant_that_passed(project):
    assert "sweep" not in [drawn.figure.kind for drawn in drawings(summary({"mkl": 1, "mine[tile=8]": None}))]


def test_other_figures_keep_the_quickest_variants_of_a_long_sweep(project):
    rows = summary({"mkl": 1} | {f"mine[tile={tile}]": 20 - tile for tile in range(1, 10)}, [8, 16])
    drawn = next(drawings(rows, [Figure("throughput", "few")]))
    assert set(drawn.data["library"]) - {rows["baseline"][0], "mkl"} == {f"mine[tile={tile}]" for tile in (7, 8, 9)}
    assert "slower variants are only in the sweep's figure" in vl_convert.vegalite_to_svg(drawn.spec)


def test_a_programs_sweep_is_drawn_in_its_own_unit(project):
    options = {"arguments": ["echo", "{level}"], "pattern": r"(\d+)", "unit": "frames/s", "better": "higher"}
    project.define("mine", adapter="command", placeholders={"level": [20, 90, "none"]}, **options)
    project.write("study.yaml", "benchmarks: [{workload: command, libraries: mine, test: Decoding}]")
    project.measure()
    (drawn,) = drawings(history(project))
    assert drawn.name == "command-sweep" and drawn.data["won"].tolist() == [False, True, False]
    assert drawn.data["rate"].tolist()[:2] == pytest.approx([20, 90])
    assert "frames/s; higher is better" in vl_convert.vegalite_to_svg(drawn.spec)
