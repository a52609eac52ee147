"""What a reader does with the page of two machines' merged stores, in Chromium."""

import re
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest

from gridmark.analysis.contests import contests
from gridmark.analysis.duels import duel_of
from gridmark.cli import app
from gridmark.report import wording
from gridmark.report.figures import write_figures
from gridmark.report.markup import latex_text
from gridmark.report.page import write_page
from gridmark.results import load_samples, load_summary
from gridmark.workloads.gemm import Gemm
from invented import invent

pytestmark = pytest.mark.system_packages

CASES = [Gemm(m=size, n=size, k=size) for size in range(64, 64 * 15, 64)]
ONE, TWO, MINE = "Chip One, 2 threads", "Chip Two, 2 threads", "=Größe_1"
SPEEDUP = "gemm-float32-speedup"


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    """The report, and its history. The second machine is faster, and lacks some cases."""
    with chdir(tmp_path_factory.mktemp("merged")):
        invent(CASES, ["mkl"], version="1", speed=0.5)
        invent(CASES, ["mkl", "blis"], version="2", day=2)
        invent(CASES, [MINE], day=2, fallback="AVX2, not AVX-512")
        invent(CASES[:5], ["mkl", "blis"], hardware="Chip Two", speed=8, store=Path("other/store"))
        app(["import", "other"], standalone_mode=False)
        history = load_summary(history=True)
        write_figures(history, Path("figures"))
        write_page("study", history, load_samples(), Path("figures"), Path("report.html"))
        return Path("report.html").absolute(), history


def test_the_first_screen_has_the_answer_and_explains_its_words(merged, read):
    reader = read(merged[0])
    answer = reader.page.locator(".card .headline").first
    assert answer.inner_text() == wording.headline(contests(merged[1])[-1])
    assert re.match(f"{TWO} is fastest.*95% interval.*the 5 cases that they share", answer.inner_text())
    assert answer.bounding_box()["y"] < reader.page.viewport_size["height"] - 100
    assert f"{MINE} (AVX2, not AVX-512)" in reader.section("rankings").inner_text()
    assert {"CPU ≠", "OS"} <= set(reader.texts("[data-content=systems] tbody th"))

    reader.page.keyboard.press("Tab")
    reader.page.keyboard.press("Tab")
    reader.page.keyboard.press("Enter")
    assert "checked against a reference" in reader.page.locator("#explanation:popover-open").inner_text()


def test_filters_change_everything_and_live_in_the_address(merged, read):
    reader = read(merged[0])

    def seen():
        marks = reader.figure(SPEEDUP).locator(".mark-symbol.role-mark path").count()
        return reader.texts(".card .headline"), len(reader.texts(".ranking")), marks

    everything = seen()
    reader.tick("place", ONE)
    reader.tick("library", "mkl", "blis")
    reader.page.get_by_role("searchbox").press_sequentially("128x")
    (headline,), rankings, marks = narrowed = seen()
    assert "over 1 case" in headline and (rankings, everything[1]) == (1, 3) and 0 < marks <= 4 < everything[2]
    assert MINE not in reader.figure("gemm-float32-throughput").text_content()

    reader.page.reload()
    reader.wait()
    assert seen() == narrowed
    reader.page.get_by_role("button", name="Clear filters").click()
    assert seen() == everything
    reader.page.go_back()
    assert seen() == narrowed
    reader.page.go_back()
    assert reader.page.get_by_role("searchbox").input_value() == "" and "over 14 cases" in seen()[0][0]
    reader.go(library="gone")
    assert "No result passes" in reader.section("answers").inner_text()


def test_any_two_builds_or_systems_are_compared_case_by_case(merged, read):
    reader, history = read(merged[0]), merged[1]
    old, new = (rows for _, rows in history.query("library == 'mkl' and place == @ONE").groupby("version"))
    for side, rows in {"a": new, "b": old}.items():
        reader.page.select_option(f"#side-{side}", f"{rows['contender'].iloc[0]} @ {ONE}")
    duel = duel_of(new, old, (new["contender"].iloc[0], old["contender"].iloc[0]))
    assert wording.comparison(duel, len(CASES)) in reader.texts(".verdicts li")[0]
    ratios = [float(row["A's speed over B's"]) for row in reader.table(reader.section("comparison"))]
    assert ratios == pytest.approx(old["median_s"].to_numpy() / new["median_s"].to_numpy())
    assert float(reader.table(reader.section("builds"))[1]["Speed against the first"]) == pytest.approx(
        duel.speedup.middle
    )

    reader.go(a=ONE, b=TWO)
    assert [row["Faster"] for row in reader.table(reader.section("comparison"))] == ["B"] * 5
    assert f"Only {ONE} finished 9 cases" in reader.section("comparison").inner_text()


def test_figures_and_tables_are_downloaded_and_marks_give_their_values(merged, read):
    reader = read(merged[0])
    reader.go(place=ONE)
    figure = reader.figure(SPEEDUP)
    assert MINE in reader.download(figure, "SVG").decode() and reader.download(figure, "PNG").startswith(b"\x89PNG")
    assert latex_text(MINE) in reader.download(reader.section("rankings"), "LaTeX").decode()
    results = reader.table(reader.section("cases"))
    assert len(results) == 3 * len(CASES) and f"'{MINE}" in {row["library"] for row in results}

    mark = figure.locator(".mark-symbol.role-mark path").last
    mark.hover(force=True)
    assert re.search(r"[\d.]+ [µm]s \(.+ to .+\)", tip := reader.page.locator("#tooltip").inner_text())
    mark.click(force=True)
    assert reader.page.locator("dialog[open] h2").inner_text() == tip.splitlines()[0]
    reader.page.go_back()
    reader.page.locator("dialog").wait_for(state="hidden")


def test_a_phone_needs_no_scrolling_sideways_and_paper_loses_nothing(merged, read, tmp_path):
    reader = read(merged[0])
    reader.page.set_viewport_size({"width": 360, "height": 740})
    reader.figure(SPEEDUP)
    assert reader.page.evaluate("document.documentElement.scrollWidth") == 360

    (path := tmp_path / "report.pdf").write_bytes(reader.page.pdf(format="A4"))
    text = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout
    assert "Best" in text and "Speed-up over" in text and "Throughput" in text and "Show more" not in text
