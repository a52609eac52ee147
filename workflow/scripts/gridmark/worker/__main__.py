"""A worker's entry point. Its arguments are the descriptors of two pipes, for requests and for replies."""

import sys

from gridmark.machine.linux import die_with_parent
from gridmark.worker.channel import Channel
from gridmark.worker.forks import continue_in_fork
from gridmark.worker.server import Server
from gridmark.worker.settling import end_idle_threads, settle_allocator


def main(requests: int, replies: int) -> None:
    die_with_parent()
    end_idle_threads()
    settle_allocator()
    with open(requests, encoding="utf-8") as incoming, open(replies, "w", 1, encoding="utf-8") as outgoing:
        server = Server(channel := Channel(incoming, outgoing))
        for request in channel.requests():
            if not request.pop("in_fork", False) or continue_in_fork(channel, request["adapter"]):
                server.answer(**request)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
