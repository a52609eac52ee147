"""Typed values in JSON files."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from gridmark.base.files import write_whole

_adapter: Any = cache(TypeAdapter)


def read_json[T](path: Path, kind: type[T]) -> T:
    """Raises ValueError if the file does not hold that type."""
    value: T = _adapter(kind).validate_json(path.read_bytes())
    return value


def write_json[T](
    path: Path, value: T, kind: type[T] | None = None, indent: int | None = None, durable: bool = False
) -> None:
    """Give `kind` for a container, whose class does not tell what it holds."""
    write_whole(path, _adapter(kind or type(value)).dump_json(value, indent=indent), durable)
