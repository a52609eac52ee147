"""From rows of a summary back to their workload and cases, whose traits decide how the rows are treated."""

import pandas as pd

from gridmark.workloads import WORKLOADS, Case


def workload_of(rows: pd.DataFrame) -> type[Case]:
    """The class of rows that all belong to one workload."""
    return WORKLOADS[rows["workload"].iloc[0]]


def cases_of(rows: pd.DataFrame) -> dict[str, Case]:
    """Rebuild the cases, by label, from the parameter columns of rows of one workload and dtype."""
    workload = workload_of(rows)
    records = rows.drop_duplicates("case").set_index("case")[[parameter.name for parameter in workload.parameters()]]
    return {
        str(label): workload(**{str(name): value for name, value in record.items()})
        for label, record in records.to_dict("index").items()
    }
