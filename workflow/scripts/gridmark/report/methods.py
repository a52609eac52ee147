"""A paragraph for a paper's methods section. It says only what the results record."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from gridmark.analysis.cases import cases_of, workload_of
from gridmark.analysis.contenders import shown
from gridmark.analysis.contests import Contest, contests
from gridmark.analysis.places import is_imported, is_reported, is_timed
from gridmark.analysis.unmeasured import UNMEASURED
from gridmark.base.numbers import counted
from gridmark.base.variants import in_natural_order, variant_of
from gridmark.report.wording import listed


def methods(history: pd.DataFrame, found: Sequence[Contest] | None = None) -> str:
    """`found` saves computing the history's contests again."""
    rows = shown(history)
    timed, sentences = rows[is_timed(rows)], []
    if len(ok := timed[timed["status"] == "ok"]):
        sentences += [*_what_and_where(ok), *_timing(ok, contests(ok) if found is None else found), *_checking(ok)]
        sentences += _left_out(timed)
    if programs := sorted(rows.loc[is_reported(rows) & rows["value"].notna(), "display_name"].unique()):
        sentences.append(f"The results of {listed(programs)} are self-reported and unverified.")
    if sources := sorted(rows.loc[is_imported(rows), "source"].unique()):
        sentences.append(f"Published results, which we did not verify, come from {listed(sources)}.")
    return " ".join(sentences) or "No case was measured."


def _what_and_where(ok: pd.DataFrame) -> Iterator[str]:
    first, last = (f"{day:%Y-%m-%d}" for day in (ok["measured_at"].min(), ok["measured_at"].max()))
    when = f"on {first}" if first == last else f"between {first} and {last}"
    tool = listed(in_natural_order(ok["gridmark"].dropna()) or [""])
    yield f"We measured {counted(ok['case_id'].nunique(), 'case')} with gridmark {tool} {when}."
    if len(versions := sorted(ok["method"].dropna().unique())) > 1:
        yield f"The results come from versions {listed(map(str, versions))} of its method, which we do not compare."
    for _, rows in ok.groupby("system"):
        yield _of_system(rows)


def _timing(ok: pd.DataFrame, found: Sequence[Contest]) -> Iterator[str]:
    low, high = ok["rounds"].min(), ok["rounds"].max()
    rounds = low if low == high else f"{low} to {high}"
    weights = ", in which disturbed rounds count less" if "calm" in ok and ok["calm"].notna().all() else ""
    yield f"Each time is the median of {rounds} rounds{weights}."
    yield "The rounds were spread over several fresh processes, and intervals are at 95% confidence."
    yield from _comparing([one for one in found if not one.is_across_systems and is_timed(one.rows).all()])
    yield (
        "Only steady-state calls were timed, by the host's clock and up to the device's completion; preparation, "
        "the first call and transfers are excluded."
    )


def _comparing(found: Sequence[Contest]) -> Iterator[str]:
    paired = [is_paired for contest in found for is_paired in contest.pairs["paired"]]
    bias = "so a change in the machine's speed may bias them"
    if not any(paired):
        yield from [f"Speed-ups are ratios of separate times, {bias}."] * bool(paired)
    elif not all(paired):
        yield (
            f"Of the {len(paired):,} comparisons of two libraries on a case, {sum(paired):,} use ratios within rounds. "
            f"The others use separate times, {bias}."
        )
    elif all(_took_turns(contest.rows) for contest in found):
        yield "The libraries of each case ran in alternation, and speed-ups are ratios within rounds."
    else:
        yield "Some libraries ran at different times, each taking turns with the baseline, and are compared through it."


def _took_turns(rows: pd.DataFrame) -> bool:
    """Whether all results of each case have a round in common."""
    common: dict[str, set[int]] = {}
    for case_id, ids in rows.loc[rows.duplicated("case_id", keep=False), ["case_id", "round_ids"]].to_numpy():
        common[case_id] = set(ids) & common.get(case_id, set(ids))
    return all(common.values())


def _checking(ok: pd.DataFrame) -> Iterator[str]:
    workloads = [(workload_of(rows), list(cases_of(rows).values())) for _, rows in ok.groupby(["workload", "dtype"])]
    if not any(workload.has_fixed_inputs for workload, _ in workloads):
        yield "Inputs were seeded and random."
    unchecked = ok.loc[~ok["verified"], "case"]
    if len(unchecked) < len(ok):
        but = f", except for {listed(unchecked)}" if len(unchecked) else ""
        yield f"What the timed calls wrote was checked against a reference in each round{but}."
    else:
        yield "No output could be checked."
    by_workload: dict[Any, list[Any]] = {}
    for workload, cases in workloads:
        by_workload.setdefault(workload, []).extend(case for case in cases if isinstance(case, workload))
    yield from filter(None, (workload.methods_note(cases) for workload, cases in by_workload.items() if cases))


def _left_out(timed: pd.DataFrame) -> Iterator[str]:
    is_ok = timed["status"] == "ok"
    if noisy := int((timed["noisy"] & is_ok).sum()):
        yield f"We marked {noisy:,} of {counted(int(is_ok.sum()), 'result')} as noisy."
    if len(others := timed.loc[~is_ok, "status"].replace(UNMEASURED, "never measured").value_counts().sort_index()):
        yield f"We left out {listed(f'{count:,} {status}' for status, count in others.items())}."


def _of_system(rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    host = f" with {first['cpu']}" if pd.notna(first["cpu"]) and first["hardware"] != first["cpu"] else ""
    facts = [f"{size:g} GiB" for size in rows["memory_gib"].dropna().unique()] + list(rows["os"].dropna().unique())
    facts += [f"governor {name}" for name in rows["governor"].dropna().unique()]
    threads = sorted(rows["threads"].unique())
    set_ups = rows.drop_duplicates(["library", "version", "kernel", "driver", "build", "provenance"])
    variables = list(_variables(set_ups))
    return (
        f"On {first['hardware']}{host} ({', '.join(facts)}), "
        f"at {listed(map(str, threads))} thread{'' if threads == [1] else 's'}, "
        f"we ran {listed(_builds(set_ups))}" + (f", with {listed(variables)}." if variables else ".")
    )


def _builds(set_ups: pd.DataFrame) -> Iterator[str]:
    """Each library with its version, driver, kernel and options. A sweep's variants are one entry."""
    families = set_ups["display_name"].map(lambda name: variant_of(name).family)
    set_ups = set_ups.assign(family=families).sort_values(["display_order", "measured_at"])
    traits = ["family", "version", "driver", "kernel", "fallback"]
    for _, rows in set_ups.fillna(dict.fromkeys(traits, "")).groupby(traits, sort=False):
        family, version, driver, kernel, fallback = rows.iloc[0][traits]
        # A version may be only a build's digest, or may start with the library's name.
        version = "" if version.startswith("build ") else version
        name = version if version.casefold().startswith(family.casefold()) else f"{family} {version}".strip()
        builds = rows.groupby(["library", "threads"])["build"].nunique().max()
        notes = [f"{builds} builds" * int(builds > 1), kernel and f"kernel {kernel}", fallback, *_options(rows)]
        name += f" on {driver}" if driver else ""
        yield f"{name} ({'; '.join(filter(None, notes))})" if any(notes) else name


def _options(set_ups: pd.DataFrame) -> Iterator[str]:
    values: dict[str, list[str]] = {}
    for library, text in set_ups[["library", "provenance"]].drop_duplicates().to_numpy():
        for name, value in json.loads(text).get("options", {}).items():
            if value != library:  # as in vendor=mkl, which says nothing new
                values.setdefault(name, []).append(value if isinstance(value, str) else json.dumps(value))
    for name, found in values.items():
        yield "tuned for this system" if name == "tuning" else f"{name}={' or '.join(in_natural_order(found))}"


def _variables(set_ups: pd.DataFrame) -> Iterator[str]:
    """Each environment variable that was set, and the libraries that it applied to."""
    names = set_ups["display_name"]
    settings = set_ups["provenance"].map(lambda text: [*map("=".join, json.loads(text).get("variables", {}).items())])
    for setting, affected in names.to_frame().assign(setting=settings).explode("setting").groupby("setting"):
        libraries = sorted({variant_of(name).family for name in affected["display_name"]})
        is_always_set = len(affected) == names.isin(affected["display_name"]).sum()
        yield f"{setting} (for {'' if is_always_set else 'some results of '}{listed(libraries)})"
