"""Where a result was measured, in words."""

import pandas as pd

from gridmark.base.numbers import counted
from gridmark.base.units import SELF_REPORTED

UNVERIFIED = "(published, unverified)"


def is_reported(summary: pd.DataFrame) -> pd.Series:
    """By a program, in gridmark's rounds. Every row is that, imported, or `verified`."""
    return summary["source"] == SELF_REPORTED


def is_imported(summary: pd.DataFrame) -> pd.Series:
    return ~(summary["verified"] | is_reported(summary))


def with_places(summary: pd.DataFrame) -> pd.DataFrame:
    """Adds `place`: the hardware and thread count, with the end of the system's id where two read alike."""
    threads = summary["threads"].map(lambda count: f", {counted(count, 'thread')}")
    place = summary["hardware"] + threads.mask(is_imported(summary), f" {UNVERIFIED}")
    is_ambiguous = summary.groupby(place)["system"].transform("nunique") > 1
    return summary.assign(place=place.mask(is_ambiguous, place + " #" + summary["system"].str[-6:]))
