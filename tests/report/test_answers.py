"""The conclusions, and that the terminal, tables, macros and methods all state the same ones."""

import json
import re
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest

from gridmark.analysis.contests import ALL_SYSTEMS, contests
from gridmark.analysis.shortfalls import tally
from gridmark.base.numbers import ratios
from gridmark.formats.importing import import_files
from gridmark.report.closing import print_outcome
from gridmark.report.latex import latex_text
from gridmark.report.methods import methods
from gridmark.report.tables import write_tables
from gridmark.report.wording import headline
from gridmark.results import load_summary
from invented import CASES, history_with, in_turns, invent, random_history, timed
from project import ROOT

REAL = ROOT.parent / "shared/real-results"


def macros_in(folder):
    lines = re.findall(r"^\\gridmarkset\{(.*?)\}\{(.*)\}$", Path(folder, "numbers.tex").read_text(), re.MULTILINE)
    assert len(dict(lines)) == len(lines)
    return {key: texts.replace(r"\ensuremath{\times}", "").split("}{") for key, texts in lines}


@pytest.mark.parametrize(
    ("times", "outcome", "words"),
    [
        ({"a": [1, 1, 1, 1]}, "alone", "Only a has results"),
        ({"a": [1, 1], "b": [None, None, 9, 9]}, "disjoint", "No winner: a and b share no case."),
        ({"a": [4, 4, 4, 4], "b": [1]}, "winner", "b is fastest: 4.00× as fast as a (95% interval 3."),
        ({"a": [1, 1], "b": [1.03, 0.99], "c": [3, 3]}, "tie", "a and b tie. a is 1.01× as fast as b (95% interval 0."),
        ({"a": [1, 1], "b": [1.01, 1.01]}, "undecided", "No clear winner"),
        ({"a": [1, 4], "b": [9, 2]}, "winner", "b is clearly faster in 1 of them."),
        (
            {"a": [1], "b": [2, 1], "c": [None, 2]},
            "winner",
            "over the 1 case that they share. a shares no case with c.",
        ),
        ({"a": [1, None, 2], "b": [2, 1], "c": [None, 2, 1]}, "undecided", "No clear winner"),
        ({"a": [1], "b": [2], "c": [None, 1], "d": [None, 2]}, "undecided", "No clear winner"),
    ],
)
def test_each_pair_is_compared_on_the_cases_that_it_shares(project, times, outcome, words):
    (contest,) = contests(history_with(*(timed(library, row) for library, row in times.items())))
    assert contest.answer.outcome == outcome and words in headline(contest)
    if not contest.answer.duel:
        assert not contest.answer.leaders and not contest.rows[["won", "tied"]].any(axis=None)


def test_a_wide_interval_does_not_make_a_leader_of_one_that_is_clearly_behind(project):
    write_tables(history_with(timed("a", [1]), timed("b", [1.1], spread=0.3), timed("c", [1.3])), Path("tables"))
    assert "a and b tie" in (said := macros_in("tables")["gemm/float32/answer"][0]) and "too noisy" in said
    assert pd.read_csv("tables/gemm-float32.csv")["leads"].tolist() == [True, True, False]
    assert Path("tables/gemm-float32.md").read_text().count("**") == 4 and "gemm/float32/winner" not in macros_in(
        "tables"
    )


def test_a_far_slower_library_shares_no_lead_however_noisy(project):
    (contest,) = contests(history_with(timed("a", [1]), timed("b", [2.7], spread=0.9)))
    assert not contest.answer.duel.is_clear and contest.answer.outcome == "undecided"
    assert contest.rows["tied"].tolist() == [True, False] and not contest.rows["won"].any()


@pytest.mark.skipif(not REAL.exists(), reason="needs the published files")
def test_the_v100_leads_the_gtx_1050_ti(project):
    import_files([REAL / "DeepBench_NV_V100.xlsx", REAL / "GTX1050Ti_2048_2048_2048.json"], Path("results"))
    history = load_summary(history=True)
    (contest,) = (one for one in contests(history) if (one.subject, one.place) == ("gemm float32", ALL_SYSTEMS))
    assert re.match(r".*V100.* is fastest: 7\.\d\d× as fast as .*1050 Ti.* over the \d+ cases that", headline(contest))
    write_tables(history, Path("tables"))
    systems = pd.read_csv("tables/gemm-float32-systems.csv")
    assert systems["time"].notna().all() and systems.loc[systems["leads"], "place"].str.contains("V100").any()


@pytest.mark.parametrize("seed", range(5))
def test_all_outputs_agree_on_a_random_store(project, capsys, seed):
    history = random_history(seed)
    write_tables(history, Path("tables"))
    print_outcome(history)
    printed, macros = capsys.readouterr().out, macros_in("tables")
    rankings = pd.read_csv("tables/rankings.csv")
    for contest in contests(history):
        answer, rows = contest.answer, contest.rows
        assert f"{contest.subject}: {headline(contest)}" in printed and rows["method"].nunique() == 1
        assert contest.is_across_systems or rows.groupby("contender")["version"].nunique().max() == 1

        ranking = rankings[(rankings["work"] == contest.subject) & (rankings["place"] == contest.place)]
        assert ranking["contender"].tolist() == contest.ranked
        assert ranking.loc[ranking["leads"], "contender"].tolist() == answer.leaders
        if duel := answer.duel:
            second = ranking.set_index("contender").loc[duel.second]
            said = ratios(*second[["time_over_best", "low", "high"]])
            assert "{}× as fast as {name} (95% interval {} to {})".format(*said, name=duel.second) in headline(contest)
            assert second["shared"] == duel.cases

        sentence = latex_text(headline(contest)).replace(r"\ensuremath{\times}", "")
        start = next(key for key, texts in macros.items() if texts[0] == sentence).removesuffix("answer")
        assert (f"{start}winner" in macros) == (answer.outcome == "winner")
        if answer.outcome == "winner":
            assert macros[f"{start}winner"][0] == answer.leaders[0] and macros[f"{start}lead"] == list(said)

        times = rows.pivot(index="case", columns=contest.contender, values="median_s")
        for slow, fast in permutations(times, 2):
            both = times[[slow, fast]].dropna()
            if len(both) and (both[slow] > both[fast]).all():
                assert answer.leaders != [slow] and not contest.duel(slow, fast).is_clear
        if not contest.is_across_systems:
            table = pd.read_csv(f"tables/gemm-{contest.dtype}.csv").query("place == @contest.place")
            bold = table.groupby("contender")["leads"].sum()
            assert all(bold[standing.name] == standing.wins + standing.ties for standing in contest.standings)
            assert all(times.idxmin(axis=1)[row.case] == row.contender for row in rows[rows["won"]].itertuples())


def test_builds_kernels_and_fallbacks_are_kept_apart(project):
    history = history_with(
        timed("blis", [1, 1], kernel="zen"),
        timed("blis", [None, None, 9], kernel="generic", fallback="SSE2, not AVX-512"),
        timed("mkl", [1, 1, 1], version="1.0"),
        timed("mkl", [None, None, 2], version="2.0", day=2),
        timed("numpy", [1], version="1.0"),
        timed("numpy", [1], version="2.0", day=2),
        timed("mine", [1], variables={"OMP_PROC_BIND": "true"}),
        timed("mine", [None, 1]),
    )
    assert set(history.loc[history["is_current"], "contender"]) == {
        *["blis", "blis (SSE2, not AVX-512)", "mkl 1.0", "mkl 2.0", "numpy"],
        *["mine OMP_PROC_BIND=true", "mine no OMP_PROC_BIND"],
    }
    assert set(history.loc[~history["is_current"], "contender"]) == {"mkl 1.0", "numpy 1.0"}


def test_method_versions_are_not_ranked_together(project):
    history = history_with(
        timed("a", [1], method=3, options={"tile": 8}),
        timed("b", [9], method=4, day=5),
        timed("c", [5], method=3, hardware="Chip Two"),
    )
    write_tables(history, Path("tables"))
    assert [(contest.place, contest.answer.outcome) for contest in contests(history)] == [
        ("Chip One, 2 threads", "alone"),
        ("Chip One, 2 threads, method 3", "alone"),
        ("Chip Two, 2 threads", "alone"),
        ("all systems, method 3", "winner"),
    ]
    said = Path("tables/methods.md").read_text()
    assert "between 2027-01-01 and 2027-01-05" in said and "versions 3 and 4 of its method" in said
    assert "a 1.0 (tile=8)" in said and "alternation" not in said


def test_the_methods_claim_alternation_only_of_shared_rounds(project):
    together = [*map(in_turns, timed("a", [1, 2]) + timed("b", [2, 3]))]
    assert "ran in alternation" in methods(history_with(together))
    said = methods(history_with(map(in_turns, timed("c", [1, 2], day=2))))
    assert "alternation" not in said and "Of the 6 comparisons of two libraries on a case, 2 use ratios" in said


def test_a_later_release_s_workloads_and_parameters_open(project):
    def later(row, settings, **changes):
        record = json.loads(row.parameters) | changes
        case_id = f"{record['workload']}{row.case_id.removeprefix('gemm')} {settings}".strip()
        return replace(row, id=row.id + case_id, key=row.key + case_id, case_id=case_id, parameters=json.dumps(record))

    rows = timed("mkl", [1, 2]) + timed("blis", [2, 4])
    history = history_with(
        [later(row, "", split=1) for row in rows],
        [later(row, "split=4 kernel=[1]", split=4, kernel=[1]) for row in rows],
        [later(row, "dtype=float3", dtype="float3") for row in rows],
        [replace(later(row, "", workload="fft"), flops=0.0) for row in rows],
    )
    assert len(history) == 16 and history["split"].dropna().tolist() == [1, 1, 4, 4] * 2
    assert {"8x8x8", "8x8x8 split=4 kernel=[1]", "m=8 n=8 k=8"} <= set(history["case"])
    assert [contest.answer.leaders for contest in contests(history)] == [["mkl"]] * 3
    project.snakemake("figures", "--config", "suite=stored")
    assert "fft float32" in Path("results/stored/report.html").read_text()
    assert "16 rows" in project.gridmark("export", "--out", "all.json")


def test_a_model_that_cannot_be_checked_is_not_called_verified(project):
    invent(CASES[:1], ["mkl"], unverified="its output is random")
    invent(CASES[1:2], ["mkl"])
    write_tables(history := load_summary(history=True), Path("tables"))
    assert history[["case", "verified"]].values.tolist() == [["8x8x8 (unverified)", False], ["16x8x8", True]]
    assert (tally(history).passed, tally(history).unchecked) == (1, 1) and history["median_s"].notna().all()
    assert "except for 8x8x8 (unverified)" in Path("tables/methods.md").read_text()
