"""Writing CSV that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd

from gridmark.base.files import write_whole


def write_csv(rows: pd.DataFrame, path: Path) -> None:
    """Write CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    columns: list[str] = list(rows.select_dtypes("str").columns)
    texts = {name: rows[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True) for name in columns}
    write_whole(path, rows.assign(**texts).to_csv(index=False).encode())
