"""From rows of a summary back to their workload and cases, whose traits decide how the rows are treated."""

import pandas as pd

from gridmark.workloads import WORKLOADS, Case, workload_named
from gridmark.workloads.files import file_case_with_id


def workload_of(rows: pd.DataFrame) -> type[Case]:
    """The class of rows that all belong to one workload."""
    return workload_named(rows["workload"].iloc[0], has_flops=bool((rows["flops"] > 0).any()))


def cases_of(rows: pd.DataFrame) -> dict[str, Case]:
    """Rebuild the cases, by label, from the parameter columns of rows of one workload and dtype."""
    workload = workload_of(rows)
    if workload.workload not in WORKLOADS:  # a user's file, whose parameters only its ids tell from other columns
        ids = zip(rows["case"], rows["case_id"], strict=True)
        return {label: case for label, case_id in ids if (case := file_case_with_id(case_id))}
    records = rows.drop_duplicates("case").set_index("case")[[parameter.name for parameter in workload.parameters()]]
    return {
        str(label): workload(**{str(name): value for name, value in record.items()})
        for label, record in records.to_dict("index").items()
    }
