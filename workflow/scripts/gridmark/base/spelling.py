"""Matches names regardless of how they were typed."""

import re
import unicodedata
from collections.abc import Collection


def plain(text: object) -> str:
    """Normalise case and character width, and strip padding and a final full stop."""
    return unicodedata.normalize("NFKC", str(text)).casefold().rstrip("\0").strip().removesuffix(".")


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", plain(cell))


def respelled(name: str, valid: Collection[str]) -> str:
    """The valid name that matches after normalising.

    With no match or several, `name` is returned unchanged, for the caller to reject.
    """
    matches = [candidate for candidate in valid if plain(candidate) == plain(name)]
    return matches[0] if len(matches) == 1 else name
