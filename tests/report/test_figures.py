import json
import re
import shutil
from pathlib import Path

import altair as alt
import pandas as pd
import pytest
import vl_convert
import yaml

from gridmark.base.errors import InputError
from gridmark.config.figure_kinds import CAPTIONS, Figure
from gridmark.libraries import built_in_looks
from gridmark.report.figures import drawings
from gridmark.report.looks import Looks
from gridmark.results import load_summary
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.model import Model
from gridmark.workloads.products import FullyConnected
from invented import invent

GRID = [Gemm(m=m, n=n, k=64) for m in (64, 512) for n in (64, 512)]
SHAPES = [{"m": [64, 512], "n": [64, 512], "k": 64}]


def declare(project, *figures):
    benchmarks = [{"workload": "gemm", "libraries": ["mkl", "blis"], "shapes": SHAPES}]
    project.write("study.yaml", yaml.safe_dump({"baseline": "mkl", "benchmarks": benchmarks, "figures": list(figures)}))


def test_every_kind_is_valid_vega_lite_with_no_empty_panel(project):
    libraries = ["mkl", "blis", "a'b\"c</svg>", "mine[tile=8]", "mine[tile=16]"]
    invent(
        [*GRID, Gemm(m=64, n=64, k=64, dtype="int8"), *(Model(model="net", batch=batch) for batch in (1, 4))], libraries
    )
    invent(GRID, libraries, threads=1)
    invent(GRID, libraries, hardware="Chip Two")
    found = {drawn.figure.kind: drawn for drawn in drawings(load_summary().assign(peak_gflops=200.0, peak_gbps=20.0))}
    assert found.keys() == CAPTIONS.keys()
    for drawn in found.values():
        alt.ConcatChart.validate(drawn.spec | {"datasets": {}})
        assert len(drawn.spec["concat"]) == drawn.data["panel"].nunique()


def test_a_panel_has_its_own_rows_and_its_guiding_line(project):
    for hardware in ["Chip 'One' \\", 'Chip "Two" é']:
        invent(GRID, ["mkl", "blis"], hardware=hardware)
    drawn = next(drawings(load_summary(), [Figure("speedup", "both")]))
    svg = vl_convert.vegalite_to_svg(drawn.spec)
    assert (
        svg.count('aria-roledescription="point"') == len(drawn.data) == 8 and svg.count('stroke-dasharray="4,3"') == 2
    )


def test_the_winner_map_needs_a_grid_and_tells_leads_from_ties(project):
    invent(GRID, ["a", "b"])
    rows = load_summary()
    rows["median_s"] = (rows["m"] * rows["n"] / 64**2).where(rows["library"] == "b", 8).astype(float)
    rows = rows.eval("low_s = median_s * 0.9").eval("high_s = median_s * 1.1")
    cells = next(drawings(rows, [Figure("winners", "map")])).data.sort_values(["m", "n"])
    assert cells[["lead", "is_tie"]].values.tolist() == [["8.0", False], ["1.0", True], ["1.0", True], ["8.0", False]]
    assert cells["library"].iloc[[0, 3]].tolist() == ["b", "a"]
    assert "winners" not in [drawn.figure.kind for drawn in drawings(rows[rows["m"] == 64])]


def test_a_workloads_traits_decide_its_figures(project, monkeypatch):
    invent(
        [FullyConnected(batch=batch, features=64, outputs=outputs) for batch in (1, 8) for outputs in (16, 32)],
        ["a", "b"],
    )
    rows = load_summary().assign(peak_gflops=200.0, peak_gbps=20.0)
    before = {drawn.figure.kind: drawn.data for drawn in drawings(rows)}
    assert not {"winners", "costs"} & before.keys() and before["throughput"]["peak"].notna().all()

    monkeypatch.setattr(FullyConnected, "grid_axes", ("batch", "outputs", "features"))
    monkeypatch.setattr(FullyConnected, "is_slow_to_prepare", True)
    monkeypatch.setattr(FullyConnected, "has_ceiling", False)
    after = {drawn.figure.kind: drawn.data for drawn in drawings(rows)}
    assert after["winners"]["panel"].tolist() == ["features = 64"] * 4
    assert "costs" in after and after["throughput"]["peak"].isna().all()


def test_thread_scaling_never_joins_two_versions(project):
    for threads, version in {1: "1.0", 2: "1.0", 4: "2.0"}.items():
        invent(GRID, ["mkl"], threads=threads, version=version)
    assert next(drawings(load_summary(), [Figure("threads", "mine")])).data["threads"].tolist() == [1, 2]


def test_the_latencies_of_one_library_share_a_scale(project):
    invent([Model(model=name) for name in ["small", "much-larger"]], ["mnn"])
    assert len(next(drawings(load_summary(), [Figure("latency", "mine")])).spec["concat"]) == 1


def test_a_library_looks_the_same_among_any_others_and_has_a_marker_of_its_own():
    names = [f"mine{index}" for index in range(12)]
    assert len({marker for _, marker in Looks(names).looks.values()}) == len(built_in_looks()) + 12
    assert Looks([]).looks["mkl"] == ("#56B4E9", "triangle-up")
    assert Looks(["mine0"]).looks["mine0"] == Looks(["mkl", *names]).looks["mine0"]


def test_a_copied_store_gives_the_same_bytes_and_the_suites_own_figure(project, tmp_path_factory):
    invent(GRID, ["mkl", "blis"])
    declare(
        project,
        {
            "kind": "speedup",
            "name": "mine",
            "filter": {"m": 64},
            "baseline": "blis",
            "title": "50% <b>",
            "size": "one-column",
        },
    )
    project.snakemake("figures")
    first, project.folder = project.folder, tmp_path_factory.mktemp("laptop")
    shutil.copytree(first / "results/store", project.folder / "results/store")
    shutil.copy(first / "study.yaml", project.folder)
    project.snakemake("figures")
    made = [path.relative_to(first) for path in (first / "results/study").rglob("*.*")]
    assert len(made) > 25 and not [
        path for path in made if (first / path).read_bytes() != (project.folder / path).read_bytes()
    ]

    stem = "results/study/figures/mine-speedup"
    data, svg = pd.read_csv(f"{stem}.csv"), Path(f"{stem}.svg").read_text()
    assert data[["baseline", "library"]].values.tolist() == [["blis", "mkl"]] * 2 and "50% &lt;b&gt;" in svg
    assert 235 <= float(re.search(r'width="([\d.]+)"', svg)[1]) <= 238
    assert len(json.loads(Path(f"{stem}.vl.json").read_text())["datasets"]["rows"]) == 2


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"kind": "speedups"}, "the nearest is 'speedup'"),
        ({"kind": "latency", "where": {}}, "the nearest is 'filter'"),
        ({"kind": "latency", "filter": {"dtyp": "int8"}}, "the nearest is 'dtype'"),
        ({"kind": "latency", "filter": {"m": "big"}}, "a whole number"),
        ({"kind": "latency", "name": "../x"}, "letters, digits"),
        ({"kind": "latency", "baseline": "mlk"}, "the nearest is 'mkl'"),
        ({"kind": "latency", "size": [400, 300]}, "in inches"),
    ],
)
def test_a_bad_figure_is_refused_before_any_job(project, figure, message):
    declare(project, figure)
    with pytest.raises(InputError, match=message):
        project.studies()
