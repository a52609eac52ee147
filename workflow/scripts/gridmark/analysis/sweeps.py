"""Which setting of a swept library is best for each case."""

from collections import Counter

import pandas as pd

from gridmark.analysis.leads import with_costs, with_leads
from gridmark.base.variants import variant_of

# The rows that agree in these differ only in their setting.
SWEEP_OF_A_CASE = ["place", "sweep", "case"]


def with_best_settings(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of swept libraries, from rows of one workload and dtype with places.

    Adds `sweep`, which names the library; `won` and `tied` among its own variants; and `share`, the speed as a
    fraction of the quickest variant's. A sweep with no `ok` row at all is left out.
    """
    variants = {name: variant for name in rows["library"].unique() if (variant := variant_of(name)).setting}
    # The store may also hold an earlier sweep of the same library, over other options.
    sweeps = Counter(family for family, _ in {(family, tuple(setting)) for family, setting in variants.values()})
    names = {
        name: family if sweeps[family] == 1 else f"{family} by {' and '.join(setting)}"
        for name, (family, setting) in variants.items()
    }
    rows = rows.assign(sweep=rows["library"].map(names)).dropna(subset="sweep")
    passed = with_leads(with_costs(rows[rows["status"] == "ok"]), SWEEP_OF_A_CASE)
    rows = rows[rows["sweep"].isin(passed["sweep"])]
    rows = rows.assign(share=passed.groupby(SWEEP_OF_A_CASE)["cost"].transform("min") / passed["cost"])
    return rows.assign(**{column: passed[column].reindex(rows.index, fill_value=False) for column in ["won", "tied"]})
