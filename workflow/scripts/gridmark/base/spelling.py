"""Names as people type them."""

import re
import unicodedata
from collections.abc import Collection


def plain(text: object) -> str:
    """Without the differences that mean nothing: case, letter width, padding and a full stop at the end."""
    return unicodedata.normalize("NFKC", str(text)).casefold().rstrip("\0").strip().removesuffix(".")


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", plain(cell))


def respelled(name: str, valid: Collection[str]) -> str:
    """The one valid name that this can mean. Otherwise it stays as it is, for the caller to refuse."""
    meant = [each for each in valid if plain(each) == plain(name)]
    return meant[0] if len(meant) == 1 else name
