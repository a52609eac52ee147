"""Where a result was measured, in words."""

import pandas as pd

from gridmark.report.numbers import counted
from gridmark.workloads.commands import SELF_REPORTED

UNVERIFIED = "(published, unverified)"


def is_own(summary: pd.DataFrame) -> pd.Series:
    """Whether gridmark made the rounds."""
    return summary["verified"] | (summary["source"] == SELF_REPORTED)


def with_places(summary: pd.DataFrame) -> pd.DataFrame:
    """Adds `place`: the hardware and thread count, with the end of the system's id where two read alike."""
    threads = summary["threads"].map(lambda count: f", {counted(count, 'thread')}")
    place = summary["hardware"] + threads.where(is_own(summary), f" {UNVERIFIED}")
    is_ambiguous = summary.groupby(place)["system"].transform("nunique") > 1
    return summary.assign(place=place.mask(is_ambiguous, place + " #" + summary["system"].str[-6:]))
