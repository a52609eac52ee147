"""What figures show. test_display.py has the author's settings, and test_sweep_figure.py the sweep."""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from figure_reading import Picture, declare, first_figure, history, study, validate
from gridmark.analysis.contests import contests
from gridmark.base.folders import STORE
from gridmark.config.figure_kinds import CAPTIONS, Figure
from gridmark.report.figures import drawings, write_figures
from gridmark.report.folders import replacing_own_files
from gridmark.report.tables import write_tables
from gridmark.results import load_summary
from gridmark.store import Store
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.model import Model
from gridmark.workloads.products import FullyConnected
from invented import failed, invent, invented, random_history
from project import ROOT, need_system_package

GRID = [Gemm(m=m, n=n, k=64) for m in (64, 512) for n in (64, 512)]
CUBES = [Gemm(m=size, n=size, k=size) for size in (64, 128, 256, 512, 1024)]
ONE_COLUMN = {"size": "one-column"}


def test_every_kind_is_valid_and_each_of_its_markers_is_in_its_legend(project):
    libraries = ["mkl", "a'b\"c</svg>", "mine[tile=8]", "mine[tile=16]"]
    cases = [*GRID, Gemm(m=64, n=64, k=64, dtype="int8"), *(Model(model="net", batch=batch) for batch in (1, 4))]
    Store(STORE).append([failed(row) if index == 8 else row for index, row in enumerate(invented(cases, libraries))])
    invent(GRID, libraries, threads=1)
    invent(GRID, libraries, hardware="Chip 'Two' \\ é")
    rows = load_summary(history=True).assign(peak_gflops=200.0, peak_gbps=20.0)
    found = {drawn.figure.kind: drawn for drawn in reversed(list(drawings(rows)))}
    assert found.keys() == CAPTIONS.keys()
    for kind, drawn in found.items():
        validate(drawn.spec)
        picture = Picture(drawn)
        assert len(drawn.spec["concat"]) == drawn.data["panel"].nunique() and picture.width <= 504
        assert picture.symbols or kind == "latency"
        # A gap's ring has the colour of its library.
        explained = {*picture.legend.values()}
        if ring := picture.legend.get("failed"):
            explained |= {ring._replace(fill=symbol.fill) for symbol in explained}
        assert set(picture.symbols) <= explained, kind
        assert drawn.data.filter(["id", "ids"]).notna().any(axis=1).all()


def test_one_odd_shape_shares_the_panel_of_a_low_one_column_figure(project):
    cases, libraries = [*CUBES, Gemm(m=1760, n=16, k=1760)], ["mkl", "blis", "openblas", "onednn", "numpy"]
    invent(cases, libraries)
    declare(project, cases, libraries, {"kind": "throughput", **ONE_COLUMN})
    picture = first_figure(project)
    assert 235 <= picture.width <= 238 and picture.height < 2.6 * 72 and len(picture.spec["concat"]) == 1
    assert [points for _, _, points in picture.lines] == [5] * 5 and "1760× 16× 1760" in picture.texts()


@pytest.mark.parametrize("kind", ["throughput", "speedup"])
def test_a_failed_case_and_one_never_measured_each_get_a_mark_and_break_the_line(project, kind):
    rows = invented(CUBES[:4], ["mkl", "blis"])
    Store(STORE).append([failed(row) if index == 5 else row for index, row in enumerate(rows)])
    declare(project, CUBES, ["mkl", "blis"], {"kind": kind}, baseline="mkl")
    picture = first_figure(project)
    blis, legend = picture.legend["blis"].fill, picture.legend
    for gap in ["failed", "not measured"]:
        assert picture.symbols.count(legend[gap]._replace(fill=blis)) == 1
    assert [points for colour, _, points in picture.lines if colour == blis] == [2]
    assert "Failed: blis on 128³. Not measured: blis" in picture.spec["usermeta"]["notes"]


def test_many_cases_become_a_cloud_under_a_line_for_each_library(project):
    cases = [Gemm(m=8 * m, n=8 * n, k=8) for m in range(1, 16) for n in range(1, 16)]
    invent(cases, ["mkl", "blis"], rounds=3)
    picture = Picture(next(drawings(load_summary(history=True))))
    assert len(picture.data) == 450 and len(picture.lines) == 2 and 200 < len(picture.symbols) < 450


def test_where_the_baseline_failed_the_speed_up_says_so(project):
    Store(STORE).append(
        [failed(row) if index == 1 else row for index, row in enumerate(invented(GRID, ["mkl", "blis"]))]
    )
    declare(project, GRID, ["mkl", "blis"], {"kind": "speedup", "filter": {"library": "blis"}}, baseline="mkl")
    picture = first_figure(project)
    assert picture.symbols.count(picture.legend["failed"]) == 1 and picture.data["speedup"].count() == 3 + 1


def test_bars_and_means_say_what_they_lack_even_with_no_title(project):
    models = [Model(model=name) for name in ["resnet18", "alexnet"]]
    Store(STORE).append(
        [failed(row, "oom") if not index else row for index, row in enumerate(invented(models, ["mnn", "ncnn"]))]
    )
    declare(project, models, ["mnn", "ncnn"], {"kind": "latency"})
    assert "failed (oom)" in first_figure(project).texts()
    declare(project, models, ["mnn", "ncnn"], {"kind": "costs"})
    assert "Over the 1 of 2 cases that all finished. Failed: mnn on resnet18 batch 1." in first_figure(project).texts()


def test_builds_and_kernels_have_lines_of_their_own_and_a_fallback_is_named(project):
    invent(CUBES[:2], ["mkl"], kernel="Haswell")
    invent(CUBES[2:], ["mkl"], kernel="SkylakeX")
    invent(CUBES, ["blis"], fallback="AVX2, not AVX-512")
    declare(project, CUBES, ["mkl", "blis"], {"kind": "throughput"})
    picture = first_figure(project)
    assert list(picture.legend)[:3] == ["blis (AVX2, not AVX-512)", "mkl Haswell", "mkl SkylakeX"]
    assert sorted(points for _, _, points in picture.lines) == [2, 3, 5]
    assert len({symbol.outline for symbol in picture.legend.values()}) == len(picture.legend)


@pytest.mark.parametrize("seed", range(4))
def test_on_random_stores_no_case_is_dropped_and_the_means_are_those_of_the_rankings(project, seed):
    rows = random_history(seed)
    found = {drawn.name: drawn.data for drawn in drawings(rows)}
    for dtype, current in rows[rows["is_current"]].groupby("dtype"):
        assert sorted(found[f"gemm-{dtype}-throughput"]["id"]) == sorted(current["id"])
    for contest in contests(rows):
        data = found.get(f"gemm-{contest.dtype}-speedup", pd.DataFrame(columns=["place", "case"]))
        for mean in data[(data["place"] == contest.place) & (data["case"] == "geo. mean")].itertuples():
            standing = next(standing for standing in contest.standings if standing.name == mean.contender)
            assert (mean.speedup, mean.speedup_low, mean.speedup_high) == standing.against_baseline.speedup


def test_the_winner_map_needs_a_grid_and_tells_leads_from_ties_and_sole_runners(project):
    invent(GRID, ["a", "b"])
    rows = load_summary(history=True).assign(round_ids=None, relative_to=None)
    rows["median_s"] = (rows["m"] * rows["n"] / 64**2).where(rows["library"] == "b", 8).astype(float)
    rows = rows.eval("low_s = median_s * 0.9").eval("high_s = median_s * 1.1")
    rows = rows.query("not (library == 'a' and m == 512 and n == 64)")
    cells = next(drawings(rows, [Figure("winners", "map")])).data.sort_values(["m", "n"])
    assert cells[["_series", "lead"]].values.tolist() == [["b", "8.0×"], ["tie", ""], ["no rival", ""], ["a", "8.0×"]]
    assert "winners" not in [drawn.figure.kind for drawn in drawings(rows[rows["m"] == 64])]


def test_a_workloads_traits_decide_its_figures(project, monkeypatch):
    invent(
        [FullyConnected(batch=batch, features=64, outputs=outputs) for batch in (1, 8) for outputs in (16, 32)],
        ["a", "b"],
    )
    rows = load_summary(history=True).assign(peak_gflops=200.0, peak_gbps=20.0)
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
    assert next(drawings(load_summary(history=True), [Figure("threads", "mine")])).data["threads"].tolist() == [1, 2]


def test_the_latencies_of_one_library_share_a_scale(project):
    invent([Model(model=name) for name in ["small", "much-larger"]], ["mnn"])
    assert len(next(drawings(load_summary(history=True), [Figure("latency", "mine")])).spec["concat"]) == 1


def test_a_copied_store_gives_the_same_bytes_and_a_rerun_keeps_the_users_files(project, tmp_path_factory):
    invent(GRID[:2], ["mkl", "blis"])
    figure = {"kind": "speedup", "name": "mine", "baseline": "blis", "title": "50% <b>", **ONE_COLUMN}
    declare(project, GRID[:2], ["mkl", "blis"], figure, tables=[{"name": "mine"}])
    first, folder = project.folder, Path("results/study")
    for name in ["figures", "tables"]:  # as an earlier run left them
        with replacing_own_files(folder / name) as draft:
            (draft / "stale.csv").write_text("ours")
    own = [project.write(folder / name, "mine") for name in ["figures/a.svg", "figures/b/c.pdf", "tables/d.tex"]]
    project.snakemake("figures")
    assert [path.read_text() for path in own] == ["mine"] * 3 and not list(folder.rglob("stale.csv"))

    stem = folder / "figures/mine-speedup"
    assert pd.read_csv(f"{stem}.csv")[["baseline", "library"]].values.tolist() == [["blis", "mkl"]] * 3
    assert "50% &lt;b&gt;" in Path(f"{stem}.svg").read_text() and (folder / "tables/mine-times.tex").exists()
    assert json.loads((folder / "figures/index.json").read_text())[0]["name"] == "mine-speedup"

    project.folder = tmp_path_factory.mktemp("laptop")
    shutil.copytree(first / "results/store", project.folder / "results/store")
    shutil.copy(first / "study.yaml", project.folder)
    project.snakemake("figures")
    made = [path.relative_to(project.folder) for path in (project.folder / folder).rglob("*.*") if path.is_file()]
    assert len(made) > 25
    assert not [path for path in made if (first / path).read_bytes() != (project.folder / path).read_bytes()]


def test_a_stale_file_that_the_user_edited_stays_and_a_failure_changes_nothing(tmp_path):
    with replacing_own_files(tmp_path) as draft:
        for name in ["edited", "stale", "kept"]:
            (draft / name).write_text("ours")
    (tmp_path / "edited").write_text("theirs")
    with pytest.raises(OSError, match="full"), replacing_own_files(tmp_path) as draft:
        (draft / "kept").write_text("half")
        raise OSError("full")
    assert (tmp_path / "stale").exists() and (tmp_path / "kept").read_text() == "ours"
    with replacing_own_files(tmp_path) as draft:
        (draft / "kept").write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == {"edited": "theirs", "kept": "new"}


@pytest.mark.system_packages
def test_the_example_paper_compiles_and_everything_fits_its_column(project):
    need_system_package(shutil.which("pdflatex"), "pdflatex")
    example, folder = ROOT / "docs/example", Path("results/example")
    shutil.copytree(example / "results/store", STORE)
    shutil.copy(example / "config/suites/example.yaml", "study.yaml")
    rows, declared = history(project), study(project)
    write_figures(rows, folder / "figures", declared.figures)
    write_tables(rows, folder / "tables", declared.tables)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", example / "paper.tex"], capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
