"""A workload's parameters: which of them a suite may set, which it must, and how each is read."""

from dataclasses import MISSING, Field
from functools import cache, partial
from typing import Any, get_args

from gridmark.config import models, programs
from gridmark.config.values import (
    Reader,
    read_any,
    read_choice,
    read_number,
    read_padding,
    read_size,
    read_truth,
    type_of_default,
)
from gridmark.workloads import Case

__all__ = ["MAPPING_READERS", "field_names", "key_of", "readers", "required"]

TYPE_READERS: dict[object, Reader] = {int: read_size, float: read_number, bool: read_truth}
# A parameter of type `str` has its own reader, by name. Some of them are written as mappings.
MAPPING_READERS = models.MAPPING_READERS | programs.MAPPING_READERS
TEXT_READERS = models.TEXT_READERS | programs.TEXT_READERS | MAPPING_READERS


@cache
def readers(workload: type[Case]) -> dict[str, Reader]:
    """The reader of each parameter that a suite may set."""
    keys = tuple(field_names(workload))
    return {key_of(parameter): reader for parameter in workload.parameters() if (reader := _reader(parameter, keys))}


@cache
def field_names(workload: type[Case]) -> dict[str, str]:
    """The name that each parameter has in the case, by its key in a suite."""
    return {key_of(parameter): parameter.name for parameter in workload.parameters()}


def key_of(parameter: Field[Any]) -> str:
    """A parameter's key in a suite. It differs from the field's name if `Case` already has such an attribute."""
    return str(parameter.metadata.get("key", parameter.name))


def required(workload: type[Case]) -> list[str]:
    return [key_of(parameter) for parameter in workload.parameters() if parameter.default is MISSING]


def _reader(parameter: Field[Any], names: tuple[str, ...]) -> Reader | None:
    """None for text that gridmark fills in itself, such as the digest of a file."""
    if parameter.type is object:  # of a user's file, where only a default shows a type
        return partial(read_any, names, type_of_default(parameter.default))
    if parameter.type is str:
        return TEXT_READERS.get(parameter.name)
    if parameter.type is int and parameter.default == 0:
        return read_padding
    return TYPE_READERS.get(parameter.type) or partial(read_choice, get_args(parameter.type))
