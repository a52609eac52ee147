import re

import pandas as pd
import pytest

from gridmark.report import winners
from gridmark.report.figures import charts, write_figures
from gridmark.report.numbers import rounded, seconds
from gridmark.report.page import write_page
from gridmark.report.rankings import Contest
from gridmark.report.style import Look
from project import cubes


def test_only_a_clear_lead_wins_and_means_cover_shared_cases():
    rows = pd.DataFrame(
        [("x", "a", 1, 2, 1), ("x", "b", 3, 4, 0.5), ("y", "a", 1, 3, 1), ("y", "b", 2, 4, 2), ("z", "b", 1, 2, None)],
        columns=["case", "library", "low_s", "high_s", "speedup"],
    ).assign(flops=1.0, median_s=1.0, noisy=False)
    standings = Contest("gemm", "float32", "here", "a", rows).standings()
    assert [(each.library, each.wins, each.ties, each.speedup, each.compared) for each in standings] == [
        ("a", 1, 1, 1, 2),
        ("b", 1, 1, pytest.approx(1), 2),
    ]


def test_the_winner_map_needs_a_grid_and_tells_leads_from_ties():
    records = [
        {"case": f"{m} {k}", "m": m, "n": 8, "k": k, "library": library, "median_s": time}
        for m in (1, 2)
        for k in (1, 4)
        for library, time in [("a", 2), ("b", m * k)]
    ]
    rows = pd.DataFrame(records).eval("low_s = median_s * 0.9").eval("high_s = median_s * 1.1")
    chart = winners.draw(Contest("gemm", "float32", "here", "a", rows), Look("ab"))
    cells = pd.concat(panel.data for panel in chart.concat).sort_values(["k", "m"])
    assert cells[["library", "lead", "is_tie"]].values.tolist() == [
        ["b", "2.00×", False],
        ["a", "1.00×", True],
        ["a", "2.00×", False],
        ["a", "4.00×", False],
    ]
    assert winners.draw(Contest("gemm", "float32", "here", "a", rows[rows["m"] == 1]), Look("ab")) is None


def test_a_library_looks_the_same_among_any_others():
    alone, among = (Look(names).encode(names)[0].to_dict()["scale"] for names in (["mkl"], ["a", "mkl", "numpy"]))
    assert among["range"][among["domain"].index("mkl")] == alone["range"][0]


def test_numbers_keep_their_significant_digits():
    assert [rounded(each) for each in (0.012345, 9.996, 12345)] == ["0.0123", "10.0", "12,300"]
    assert [seconds(each) for each in (2.5, 0.0025, 2.5e-7)] == ["2.50 s", "2.50 ms", "0.250 µs"]


def test_the_page_fetches_nothing_and_an_absent_baseline_has_a_stand_in(project):
    project.define("<script>x</script>", adapter="numpy")
    project.define("absent", adapter="cblas", path="libabsent.so")
    project.suite(["numpy", "absent", "<script>x</script>"], cubes(8, 16), baseline="absent")
    summary = project.measure()
    assert summary["baseline"].nunique() == 1 and summary["speedup"].count() == 4
    write_figures(summary, project.folder / "figures")
    write_page("study", summary, project.folder / "figures", project.folder / "page.html")
    page = (project.folder / "page.html").read_text()
    sources = re.findall(r'(?:src|href)="(.*?)"', page)
    assert len(sources) == 3 and all(each.startswith("data:") for each in sources)
    assert "<script" not in page + "".join(path.read_text() for path in project.folder.glob("figures/*.svg"))

    alone = summary[summary["library"] == summary["baseline"]]
    assert [name for name, _ in charts(alone)] == ["gemm-float32-throughput"]


def test_a_sparse_product_has_its_dense_time_beside_it(project):
    project.suite(["numpy"], [{"m": 40, "n": [2, 3], "k": 50}], workload="sparse_gemm", storage=["csr", "dense"])
    sparse, dense = (own for _, own in project.measure().groupby("storage"))
    assert sparse["dense_s"].tolist() == dense["median_s"].tolist() and dense["dense_s"].isna().all()
