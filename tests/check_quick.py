"""Check what `quick` has left in the working folder. The arguments are the libraries that must be ok, or `all`."""

import sys
from pathlib import Path

import pandas as pd

rows = pd.read_parquet("results/quick/summary.parquet")
required = rows if sys.argv[1:] == ["all"] else rows[rows["library"].isin(sys.argv[1:])]
assert len(required) and set(required["status"]) == {"ok"}, required["reason"].dropna().unique()
assert set(rows["status"]) <= {"ok", "unavailable", "unsupported"}, rows["reason"].dropna().unique()
if sys.version_info >= (3, 15):
    assert "Python 3.15" in rows.loc[rows["library"] == "mnn", "reason"].item()
assert "Who wins where" in Path("results/quick/report.html").read_text()
