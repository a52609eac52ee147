"""Removing what is private from rows, on their way into the store. Nothing else that is shared has another source."""

import json
from functools import cache

import pyarrow as pa

from gridmark.base.privacy import anonymous, secrets_in, shareable, without_host

# What a library says of itself. A case's id and parameters are clean from the start, since rows are found by them.
DESCRIPTIONS = ["version", "kernel", "driver", "source"]
# The parts of the provenance that the user has written.
USERS_OWN = ["options", "variables", "definition"]


def cleaned(table: pa.Table) -> pa.Table:
    provenances = table["provenance"].to_pylist()
    secrets = {secret for text in set(provenances) if text for secret in secrets_in(json.loads(text))}
    cleaners = {
        "provenance": _provenance,
        "reason": lambda text: anonymous(text, secrets),
        **dict.fromkeys(DESCRIPTIONS, lambda text: without_host(shareable(text, secrets))),
    }
    for name, cleaner in cleaners.items():
        clean, position = cache(cleaner), table.schema.get_field_index(name)
        texts = [text and clean(text) for text in table[name].to_pylist()]
        table = table.set_column(position, table.field(name), pa.array(texts, table.field(name).type))
    return table


def _provenance(text: str) -> str:
    facts = shareable(json.loads(text))
    return json.dumps({name: _without_host(part) if name in USERS_OWN else part for name, part in facts.items()})


def _without_host(value: object) -> object:
    if isinstance(value, dict):
        return {name: _without_host(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_host, value))
    return without_host(value) if isinstance(value, str) else value
