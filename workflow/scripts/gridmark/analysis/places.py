"""Where a result comes from: who measured it, and on which hardware and thread count (its "place")."""

import pandas as pd

from gridmark.base.numbers import counted
from gridmark.base.units import SELF_REPORTED

UNVERIFIED = "(published, unverified)"


def is_timed(summary: pd.DataFrame) -> pd.Series:
    """Rows that gridmark timed itself. They are `verified`, unless their output cannot be checked."""
    return summary["source"].isna()


def is_reported(summary: pd.DataFrame) -> pd.Series:
    """Rows that an external program timed in gridmark's rounds."""
    return summary["source"] == SELF_REPORTED


def is_imported(summary: pd.DataFrame) -> pd.Series:
    return ~(is_timed(summary) | is_reported(summary))


def with_places(summary: pd.DataFrame) -> pd.DataFrame:
    """Add `place`: the hardware and thread count, plus the end of the system's id if that is ambiguous.

    Results of different method versions are never ranked together, so each but the newest is a place of its own.
    """
    threads = summary["threads"].map(lambda count: f", {counted(count, 'thread')}")
    place = summary["hardware"] + threads.mask(is_imported(summary), f" {UNVERIFIED}")
    is_ambiguous = summary.groupby(place)["system"].transform("nunique") > 1
    place = place.mask(is_ambiguous, place + " #" + summary["system"].str[-6:])
    is_older = (summary["method"] < summary.groupby("system")["method"].transform("max")).fillna(False)
    return summary.assign(place=place.mask(is_older, place + ", method " + summary["method"].astype("str")))
