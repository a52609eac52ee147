"""The figures that come from a measurement's visits: times, their intervals, percentiles and costs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gridmark.base.intervals import Rounds, adjusted_interval, median_interval, time_interval
from gridmark.worker.record import METRICS

TIMES = ["median_s", "low_s", "high_s"]
ADJUSTED = ["adjusted_s", "adjusted_low_s", "adjusted_high_s"]
RELATIVE = ["relative_middle", "relative_low", "relative_high"]
ROUNDS = ["round_ids", "round_s", "round_doubts"]  # each cell is an array
# A round counts as calm if it has less doubt than this.
CALM_DOUBT = 0.04
PERCENTILES = {"p50_s": 50, "p90_s": 90, "p99_s": 99}
# A percentile is given when at least this many calls were slower than it.
CALLS_BEYOND = 10
# Cold caches and page faults can make a first call this much longer, or twice as long, with nothing compiled.
SHORTEST_COMPILATION_S = 0.01
# The visit's fields that are columns of the summary, and how each is combined over a measurement's rounds.
SUMMARY_METRICS = {name: metric.over_rounds for name, metric in METRICS.items() if metric.over_rounds}


def samples_of(stored: pa.Table) -> pd.DataFrame:
    """A row for each sample of these stored rows."""
    visits = stored["visits"].combine_chunks()
    flat, rounds = visits.flatten(), pc.list_value_length(visits).to_numpy()
    row = np.repeat(np.arange(len(visits)), rounds)
    visit = pc.list_parent_indices(flat.field("samples_s")).to_numpy()
    columns = {
        "id": pd.Categorical.from_codes(row[visit], stored["id"].to_pandas()),
        "round": (np.arange(len(row)) - (np.cumsum(rounds) - rounds)[row] + 1)[visit],
        "calls": flat.field("calls").to_numpy()[visit],
        "seconds": flat.field("samples_s").flatten().to_numpy(),
        "busy_cpus": flat.field("busy_cpus").to_numpy(zero_copy_only=False)[visit],
    }
    is_timed: np.ndarray = pc.is_null(stored["source"]).to_numpy()[row[visit]]  # a program's values are in `runs`
    return pd.DataFrame(columns).loc[is_timed].reset_index(drop=True)


def times_of(visits: pa.ListArray, is_ok: np.ndarray) -> np.ndarray:
    """A row of `TIMES` and `ADJUSTED` for each measurement."""
    return _intervals(visits, _round_times(visits), is_ok)


def from_visits(stored: pa.Table, is_ok: np.ndarray) -> pd.DataFrame:
    """The summary's columns that come from visits, with a row for each measurement. Those not `ok` stay empty."""
    visits = stored["visits"].combine_chunks()
    flat, rounds = visits.flatten(), pc.list_value_length(visits).to_numpy()
    row_of_visit = np.repeat(np.arange(len(visits)), rounds)
    fields = pa.Table.from_struct_array(flat).select([*SUMMARY_METRICS, "upload_s", "download_s"])
    by_visit = fields.to_pandas().astype(float)
    by_row = by_visit.assign(transfer_s=by_visit["upload_s"] + by_visit["download_s"]).groupby(row_of_visit)
    figures = by_row.agg(SUMMARY_METRICS | {"transfer_s": "median"}).reindex(range(len(visits)))

    times = _round_times(visits)
    figures[[*TIMES, *ADJUSTED]] = _intervals(visits, times, is_ok)
    is_calm = pd.Series(flat.field("doubt").to_numpy(zero_copy_only=False)).dropna() < CALM_DOUBT
    figures["calm"] = is_calm.groupby(row_of_visit[is_calm.index]).mean()
    excess_s = by_row["first_call_s"].max() - figures["median_s"]
    figures["compile_s"] = excess_s.where(excess_s > np.maximum(SHORTEST_COMPILATION_S, figures["median_s"]))

    # A sample of one call is also the latency of a single call.
    samples = flat.field("samples_s")
    singles = pc.if_else(
        pc.equal(flat.field("calls"), 1), samples.cast(flat.field("latencies_s").type), flat.field("latencies_s")
    )
    ends = np.cumsum(np.bincount(row_of_visit, pc.list_value_length(singles).fill_null(0), len(visits))).astype(int)
    figures[list(PERCENTILES)] = np.array(
        [_percentiles(latencies) for latencies in np.split(singles.flatten().to_numpy(), ends)[:-1]]
    ).reshape(-1, len(PERCENTILES))
    figures.loc[~is_ok] = np.nan
    relative = stored["relative"].fill_null([np.nan] * len(RELATIVE))
    figures[RELATIVE] = pc.list_flatten(relative).to_numpy().reshape(-1, len(RELATIVE))
    return pd.DataFrame(figures).astype(float).assign(**_rounds(visits, times))


def _round_times(visits: pa.ListArray) -> np.ndarray:
    samples = visits.flatten().field("samples_s")
    visit_of_sample = pc.list_parent_indices(samples).to_numpy()
    return np.asarray(pd.Series(samples.flatten().to_numpy()).groupby(visit_of_sample).median())


def _intervals(visits: pa.ListArray, times: np.ndarray, is_ok: np.ndarray) -> np.ndarray:
    flat, rounds = visits.flatten(), pc.list_value_length(visits).to_numpy()
    adjusted, doubts = (np.asarray(flat.field(name), float) for name in ["adjusted_s", "doubt"])
    is_probed = np.asarray(pc.is_valid(flat.field("state_after"))) & ~np.isnan(adjusted)
    intervals = np.full((len(visits), len(TIMES) + len(ADJUSTED)), np.nan)
    for count in np.unique(rounds[is_ok]):
        alike = is_ok & (rounds == count)
        at = (np.cumsum(rounds) - rounds)[alike, None] + np.arange(count)
        plain = np.column_stack(time_interval(times[at]))
        in_reference = adjusted_interval(Rounds(adjusted[at], doubts[at]))
        weighted = np.column_stack([*median_interval(Rounds(times[at], doubts[at]), adjusted[at]), *in_reference])
        # A GPU's time is not adjusted, and methods before 4 have no adjusted time.
        unprobed = np.hstack([plain, np.where(np.isnan(adjusted[at[:, :1]]), np.nan, plain)])
        intervals[alike] = np.where(is_probed[at[:, :1]], weighted, unprobed)
    return intervals


def _rounds(visits: pa.ListArray, times: np.ndarray) -> dict[str, pd.Series]:
    """The columns `ROUNDS`. They are empty for methods that did not record which visits took turns."""
    flat = visits.flatten()
    lengths = pc.list_value_length(visits).to_numpy()
    offsets = np.cumsum(np.r_[0, lengths])
    has_ids = np.append(pc.is_valid(flat.field("round_id")).to_numpy(zero_copy_only=False), False)[offsets[:-1]]
    values = [
        flat.field("round_id").fill_null(0),
        pc.coalesce(flat.field("adjusted_s"), times),
        flat.field("doubt").fill_null(0),
    ]
    is_missing = pa.array(~has_ids | (lengths == 0))
    return {
        name: pa.ListArray.from_arrays(offsets, column, mask=is_missing).to_pandas()
        for name, column in zip(ROUNDS, values, strict=True)
    }


def _percentiles(latencies: np.ndarray) -> list[float]:
    ordered, count = np.sort(latencies), len(latencies)
    return [
        float(ordered[count * percent // 100]) if count * (100 - percent) >= 100 * CALLS_BEYOND else np.nan
        for percent in PERCENTILES.values()
    ]
