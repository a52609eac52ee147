"""The data for page.js: every result, by column, with its samples packed into 16 bits each."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from gridmark.worker.record import METRICS

TEXTS = ["place", "library", "workload", "dtype", "case", "status", "reason", "version", "kernel", "driver", "device"]
TEXTS += ["source", "unit", "better", "stopped", "parameters", "provenance", "measured_at"]
# The further figures in a result's details, with their labels. The script takes each unit from the end of the name.
DETAILS = {
    **{"gflops": "GFLOP/s", "gbps": "GB/s", "items_per_s": "Items per second"},
    **{"p50_s": "Median call", "p90_s": "90th percentile", "p99_s": "99th percentile"},
    **{"compile_s": "Compilation", "transfer_s": "Transfers"},
    **{name: metric.label for name, metric in METRICS.items() if metric.label and metric.over_rounds},
    "error": "Error",
}
NUMBERS = ["median_s", "low_s", "high_s", "value", "value_low", "value_high", "rounds", "threads", "noisy", *DETAILS]
# A sample is stored as the 16-bit integer SAMPLE_STEPS × log(sample / median).
SAMPLE_STEPS = 4000


def page_data(rows: pd.DataFrame, samples: pd.DataFrame) -> dict[str, Any]:
    rows = rows.assign(measured_at=rows["measured_at"].dt.strftime("%Y-%m-%d %H:%M UTC"))
    texts = {name: pd.factorize(rows[name].fillna("")) for name in TEXTS}
    return {
        "texts": {name: [codes.tolist(), list(values)] for name, (codes, values) in texts.items()},
        "numbers": {
            name: [None if pd.isna(value) else float(f"{value:.6g}") for value in rows[name].astype(float)]
            for name in NUMBERS
        },
        "details": DETAILS,
        "keys": rows["key"].tolist(),
        "runs": {index: list(runs) for index, runs in enumerate(rows["runs"]) if runs is not None and len(runs)},
        "sampleSteps": SAMPLE_STEPS,
        **_samples(rows, samples),
    }


def _samples(rows: pd.DataFrame, samples: pd.DataFrame) -> dict[str, Any]:
    """All samples in row order, with the sample and call counts of each round and the round count of each row."""
    timed = pd.Series(np.arange(len(rows)), rows["id"])[rows["median_s"].notna().to_numpy()]
    ordered = (
        samples.assign(row=samples["id"].map(timed).astype(float))
        .dropna(subset="row")
        .sort_values("row", kind="stable")
    )
    row = ordered["row"].to_numpy(int)
    steps = np.log(ordered["seconds"].to_numpy() / rows["median_s"].to_numpy()[row]) * SAMPLE_STEPS
    rounds = ordered.groupby(["row", "round"])["calls"].agg(["size", "first"])
    counts = np.bincount(rounds.index.get_level_values("row").astype(int), minlength=len(rows))
    packed = base64.b64encode(steps.clip(-32767, 32767).round().astype("<i2").tobytes()).decode()
    return {
        "samples": packed,
        "roundSizes": rounds["size"].tolist(),
        "roundCalls": rounds["first"].tolist(),
        "roundCounts": counts.tolist(),
    }
