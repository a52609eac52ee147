"""The worker's end of the pipes to its parent: one JSON value a line. What a library prints cannot reach them."""

import json
from collections.abc import Iterator
from time import monotonic
from typing import Any, TextIO

# Seconds between signs of life. Each one wakes the parent, so short visits send none.
HEARTBEAT_S = 0.25


class Channel:
    def __init__(self, incoming: TextIO, outgoing: TextIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._last_contact = monotonic()

    def requests(self) -> Iterator[dict[str, Any]]:
        for line in self._incoming:
            self._last_contact = monotonic()
            yield json.loads(line)

    def send(self, message: object) -> None:
        print(json.dumps(message, default=str), file=self._outgoing)
        self._last_contact = monotonic()

    def show_progress(self) -> None:
        """Tell the parent that the worker is not stuck, unless it has heard from us lately."""
        if monotonic() - self._last_contact > HEARTBEAT_S:
            self.send({})

    def read_sensor(self, name: str, *arguments: object) -> Any:
        """Have the parent read a sensor now, or check an output. A worker may lack the libraries and the reference."""
        self.send({"sensor": name, "arguments": arguments})
        return json.loads(self._incoming.readline())
