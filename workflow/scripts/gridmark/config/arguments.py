"""Configuration that Snakemake has parsed before gridmark sees it, read again as it was written."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from gridmark.base.errors import InputError
from gridmark.base.files import write_whole
from gridmark.config.documents import LARGEST_MIB, Document, merged
from gridmark.config.text_files import read_file
from gridmark.config.values import Quoted

# Snakemake reads only UTF-8. It gets a copy of any other file, which lies here under the original's whole path.
COPIES = Path(".snakemake/gridmark-utf-8")


def values_in(pairs: Iterable[str]) -> dict[str, Any]:
    """The values of `--config KEY=VALUE...`. A list, a mapping or a quoted text is YAML, and all else is itself."""
    from gridmark.config.yaml_text import NULLS, YamlError, parse

    values: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--config: expected KEY=VALUE, not {pair!r}")
        value = None if (text := text.strip()) in NULLS else text
        if text.startswith(("[", "{", "'", '"')) or ": " in text:
            try:
                value, _ = parse(text)
            except YamlError as error:
                raise InputError(f"--config, {key}: {error}") from error
        values = merged(values, {key: value})
    return values


def for_snakemake(path: Path) -> Path:
    """Check a --configfile, and return one that Snakemake can read. It would give a traceback for a bad one."""
    document = Document.read(path)
    content = read_file(path, LARGEST_MIB).encode() if document.data else b"{}"
    if content == path.read_bytes():
        return path
    write_whole(copy := Path.cwd() / COPIES / path.absolute().relative_to("/"), content)
    return copy


def original_of(path: Path) -> Path:
    """The inverse of `for_snakemake`."""
    _, is_copy, original = str(path).partition(f"/{COPIES}/")
    return Path("/", original) if is_copy else path


def as_written(values: Mapping[str, Any], files: Iterable[Path], pairs: Iterable[str]) -> dict[str, Any]:
    """A module's configuration, with each value that came from a file or from --config put back to its text."""
    layers = [*(Document.read(original_of(path)).data for path in files), values_in(pairs)]
    return dict(_restored(values, list(_mappings_in(reduce(merged, layers)))))


def _mappings_in(data: Any) -> Iterator[Mapping[str, Any]]:
    """A workflow may pass any part of its own configuration."""
    if isinstance(data, dict):
        yield data
        for value in data.values():
            yield from _mappings_in(value)


def _restored(value: Any, written: list[Any]) -> Any:
    """`written` has what the files hold at the places that `value` may have come from."""
    if isinstance(value, Mapping):
        mappings = [other for other in written if isinstance(other, dict)]
        return {
            str(key): _restored(item, [other[str(key)] for other in mappings if str(key) in other])
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        lists = [other for other in written if isinstance(other, list) and len(other) == len(value)]
        return [_restored(item, [other[index] for other in lists]) for index, item in enumerate(value)]
    texts = (text for text in written if isinstance(text, str) and value in _snakemakes_readings(text))
    return next(texts, Quoted(value) if isinstance(value, str) else value)


def _snakemakes_readings(text: str) -> Iterator[object]:
    """In a file it follows YAML 1.1, and in --config it tries Python's numbers."""
    import yaml

    yield text
    for read in [] if isinstance(text, Quoted) else [float, yaml.safe_load]:
        with suppress(ValueError, yaml.YAMLError):
            yield read(text)
