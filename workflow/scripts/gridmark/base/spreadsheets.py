"""Writing CSV that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd


def write_csv(rows: pd.DataFrame, path: Path) -> None:
    """Write CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    columns: list[str] = list(rows.select_dtypes("str").columns)
    texts = {name: rows[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True) for name in columns}
    rows.assign(**texts).to_csv(path, index=False)
