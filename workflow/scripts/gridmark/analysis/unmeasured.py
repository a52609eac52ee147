"""The cases that a suite asks for and the store lacks, as after an interrupted run."""

import json
from math import nan

import pandas as pd

from gridmark.analysis.places import is_imported
from gridmark.base.digests import digest
from gridmark.config.study import Study

UNMEASURED = "unmeasured"  # their status
PLACE = ["system", "threads", "device", "hardware", "cpu", "method"]
REASON = "never measured; run the suite again to measure it"


def unmeasured_rows(rows: pd.DataFrame, cases: pd.DataFrame, study: Study) -> pd.DataFrame:
    """A row for each of the suite's cases and libraries that has none in a place where some were measured."""
    current = rows[rows["is_current"] & ~is_imported(rows)]
    places = current.sort_values("measured_at").drop_duplicates(["system", "threads"], keep="last")[PLACE]
    asked = [
        (case.id, library, kind)
        for kind in ["cpu", "gpu"]
        for case in study.cases
        for library in study.libraries_for(case, kind)
    ]
    kinds = places["hardware"].eq(places["cpu"]).map({True: "cpu", False: "gpu"}).astype("str")
    wanted = places.assign(kind=kinds).merge(pd.DataFrame(asked, columns=["case_id", "library", "kind"], dtype="str"))
    same = ["system", "threads", "library", "case_id"]
    found = wanted.drop(columns="kind").merge(current[same], "left", same, indicator=True)
    missing = found[found.pop("_merge") == "left_only"].merge(cases, on="case_id")
    flags = {"is_current": False, "noisy": False, "disturbed": False, "paired": False, "rounds": 0}
    by_id = {case.id: case for case in study.cases}
    missing["parameters"] = missing["case_id"].map(lambda case_id: json.dumps(by_id[case_id].record))
    missing["flops"] = missing["case_id"].map(lambda case_id: by_id[case_id].flops or nan)
    ids = [digest(*address) for address in missing[same].to_numpy().tolist()]
    return missing.assign(id=pd.array(ids, "str"), status=UNMEASURED, reason=REASON, **flags)
