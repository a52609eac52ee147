"""YAML, with every value left as the text that was written. The key's own type then decides what a value is.

PyYAML's loaders follow YAML 1.1, in which 032 is 26, 1.10 is 1.1 and `no` is false. They also recurse without a limit.
So only its parser is used.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from gridmark.config.values import Quoted, check_commas

# An alias counts as all that it stands for, and a long text as one value for each CHARACTERS_A_VALUE.
MOST_VALUES, CHARACTERS_A_VALUE = 200_000, 100
DEEPEST = 32
TOO_DEEP = f"lists and mappings are nested deeper than the limit of {DEEPEST}"
NULLS = ("", "~", "null", "Null", "NULL")
MERGE_KEY = "<<"
STANDARD_TAG = "tag:yaml.org,2002:"
TAGS = [STANDARD_TAG + name for name in ["str", "int", "float", "bool", "null", "seq", "map"]]

# For each list and mapping, by its `id`: the line of each position or key.
type Lines = dict[int, dict[str | int, int]]


class YamlError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(slots=True)
class Node:
    data: Any
    event: Any  # the parser's first
    size: int = 1
    height: int = 0

    @property
    def line(self) -> int:
        return int(self.event.start_mark.line + 1)


def parse(text: str) -> tuple[Any, Lines]:
    """Nested lists and dicts of text and None, with their lines. Raises YamlError."""
    reader = _Reader(yaml.parse(text, yaml.CBaseLoader))
    try:
        return reader.document(), reader.lines
    except yaml.MarkedYAMLError as error:
        line = (mark.line if (mark := error.problem_mark or error.context_mark) else 0) + 1
        raise _explained(text, line, str(error.problem)) from error
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise YamlError(line, f"this is not valid YAML: {error.reason}") from error


def _explained(text: str, line: int, problem: str) -> YamlError:
    """The parser's own words rarely name a cause that cannot be seen. It may notice one a line late."""
    if "nesting depth" in problem:  # it looks ahead, and so may reach its own, larger limit first
        return YamlError(line, TOO_DEEP)
    for number, written in list(enumerate(text.split("\n", line)[:line], 1))[-2:]:
        if re.match(r" *\t", written):
            return YamlError(number, "this is not valid YAML: it is indented with a tab; use spaces")
        if "\xa0" in written:
            return YamlError(number, "this is not valid YAML: it has a no-break space; use plain spaces")
    return YamlError(line, f"this is not valid YAML: {problem}")


@dataclass
class _Reader:
    events: Iterator[Any]
    lines: Lines = field(default_factory=dict)
    anchors: dict[str, Node] = field(default_factory=dict)
    size: int = 0

    def document(self) -> Any:
        starts = (event for event in self.events if isinstance(event, yaml.NodeEvent))
        roots = (root for event in starts if (root := self._node(event, depth=0)).data is not None)
        first, second = next(roots, None), next(roots, None)
        if second:
            raise YamlError(second.line, "a second document begins here; remove the --- above it")
        return first and first.data

    def _node(self, event: Any, depth: int) -> Node:
        if getattr(event, "tag", None) not in (None, *TAGS):
            raise YamlError(
                event.start_mark.line + 1, f"unknown tag {event.tag}; put text that starts with ! in quotes"
            )
        if isinstance(event, yaml.ScalarEvent):
            node = self._counted(Node(_scalar(event), event, 1 + len(event.value) // CHARACTERS_A_VALUE), depth)
        elif isinstance(event, yaml.AliasEvent):
            if not (target := self.anchors.get(event.anchor)):
                raise YamlError(event.start_mark.line + 1, f"*{event.anchor} names no complete value above it")
            return self._counted(Node(target.data, event, target.size, target.height), depth)
        else:
            node = self._collection(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _counted(self, node: Node, depth: int) -> Node:
        self.size += node.size
        if self.size > MOST_VALUES:
            problem = f"there are more than {MOST_VALUES:,} values, counting each alias as all that it stands for"
            raise YamlError(node.line, f"{problem}; put many shapes in a table")
        if depth + node.height > DEEPEST:
            raise YamlError(node.line, TOO_DEEP)
        return node

    def _collection(self, start: Any, depth: int) -> Node:
        node, children = self._counted(Node(None, start, height=1), depth), []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            children.append(self._node(event, depth + 1))
        node.size += sum(child.size for child in children)
        node.height += max((child.height for child in children), default=0)
        lines: dict[str | int, int]
        if isinstance(start, yaml.SequenceStartEvent):
            if start.flow_style:
                _check_list(children)
            node.data, lines = [child.data for child in children], dict(enumerate(child.line for child in children))
        else:
            node.data, lines = self._mapping(children, is_in_braces=start.flow_style)
        self.lines[id(node.data)] = lines
        return node

    def _mapping(self, children: list[Node], is_in_braces: bool) -> tuple[dict[str, Any], dict[str | int, int]]:
        data: dict[str, Any] = {}
        lines: dict[str | int, int] = {}
        merged: list[Any] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if isinstance(key.data, list | dict):
                raise YamlError(key.line, "a key must be a name; put text that has braces in quotes")
            name = str(getattr(key.event, "value", key.data))
            if name in lines:
                raise YamlError(key.line, f"{name!r} is given twice")
            if is_in_braces and value.data is None and getattr(value.event, "value", None) == "":
                hint = "a comma ends a value, so write a number without one" if name.isdigit() else "write `key: value`"
                raise YamlError(key.line, f"{name!r} has no value; {hint}")
            lines[name] = key.line
            if name != MERGE_KEY:
                data[name] = value.data
                continue
            merged = value.data if isinstance(value.data, list) else [value.data]
            if not all(isinstance(other, dict) for other in merged):
                raise YamlError(key.line, f"{MERGE_KEY} takes a mapping, or a list of them")
        inherited = {name: value for other in reversed(merged) for name, value in other.items()}
        return inherited | data, lines


def _scalar(event: Any) -> str | None:
    if event.tag == f"{STANDARD_TAG}str" or (event.style and not event.tag):
        return Quoted(event.value)
    return None if event.value in NULLS else event.value


def _check_list(items: list[Node]) -> None:
    """Refuse a list in brackets that may have split a number, as [512, 1,024] has."""
    texts, previous = [], None
    for item in items:
        start, is_bare = item.event.start_mark, type(item.data) is str
        if previous and previous.line == start.line:
            texts.append(", " if start.column > previous.column + 1 else ",")
        texts.append(f"{'' if not previous or previous.line == start.line else ';'}{item.data if is_bare else '_'}")
        previous = item.event.end_mark
    try:
        check_commas("".join(texts))
    except ValueError as error:
        raise YamlError(items[0].line, str(error)) from error
