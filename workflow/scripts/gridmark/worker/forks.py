"""Giving each round a fresh process without importing the library again, by forking one that has only imported it."""

import os
from contextlib import suppress

from gridmark.machine import linux
from gridmark.worker.channel import Channel
from gridmark.worker.loading import import_built_in


def continue_in_fork(channel: Channel, adapter: str) -> bool:
    """Returns True in the process that is to load the adapter, and False in its parent once that process has ended.

    Only a built-in adapter's module is imported beforehand, since a user's file may do anything as it runs.
    """
    if not adapter.endswith(".py"):
        with suppress(Exception):  # loading the adapter meets the error again, and reports it
            import_built_in(adapter)
    linux.fork_and_wait()
    if len(linux.threads()) > 1:  # a fork would lack the library's other threads
        return True
    if (status := linux.fork_into_group()) is not None:
        channel.send({"exit": status})
        return False
    channel.send({"fork": os.getpid()})
    return True
