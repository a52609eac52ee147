"""The other ranks of an all-reduce: processes on this machine, joined by Gloo on loopback or by NCCL.

They take part in every all-reduce of rank 0, the worker. To restart them, rank 0 reduces NaN and then broadcasts
the size of their new buffers, or 0 to end them.
"""

import math
import os
import subprocess
import sys
import tempfile
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

from gridmark.adapter import Unsupported
from gridmark.machine.linux import die_with_parent
from gridmark.machine.processes import python_command

# The other ranks block in a collective while rank 0 visits other cases, so they must not time out.
TIMEOUT = timedelta(days=1)


class Ranks:
    def __init__(self, device: Any) -> None:
        self.device = device
        self.others: list[subprocess.Popen[bytes]] = []
        self.size = 1  # of their buffers

    def start(self, count: int, size: int) -> None:
        if self.device.type != "cpu" and torch.cuda.device_count() < count:
            raise Unsupported(f"needs {count} GPUs, and has {torch.cuda.device_count()}")
        if len(self.others) != count - 1:
            self._stop()
            # Gloo and NCCL would otherwise listen on the address of the host's name.
            os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")
            with tempfile.TemporaryDirectory() as folder:
                command = [
                    *python_command(sys.executable, "gridmark.libraries.torch"),
                    folder,
                    str(count),
                    str(self.device),
                ]
                self.others = [subprocess.Popen([*command, str(rank)]) for rank in range(1, count)]
                _join(folder, count, self.device, 0)
        self.restart(torch.empty(size, device=self.device))

    def restart(self, like: Any) -> None:
        self._announce(len(like))

    def _announce(self, size: int) -> None:
        distributed.all_reduce(torch.full((self.size,), torch.nan, device=self.device))
        self.size = size
        distributed.broadcast(torch.tensor([size], device=self.device), 0)

    def _stop(self) -> None:
        """All ranks leave the group together. NCCL would wait for ever for one that had been killed."""
        if self.others:
            self._announce(0)
            distributed.destroy_process_group()
        for process in self.others:
            process.wait()
        self.others, self.size = [], 1


def _join(folder: str, count: int, device: Any, rank: int) -> None:
    backend = "gloo" if device.type == "cpu" else "nccl"
    distributed.init_process_group(backend, f"file://{folder}/store", TIMEOUT, count, rank)
    distributed.barrier()


def follow_rank_zero(folder: str, count: str, first_device: str, rank: str) -> None:
    die_with_parent()
    device = torch.device(first_device)
    if device.type != "cpu":
        torch.cuda.set_device(device := torch.device("cuda", (device.index + int(rank)) % torch.cuda.device_count()))
    torch.set_num_threads(1)
    _join(folder, int(count), device, int(rank))
    buffer, size = torch.zeros(1, device=device), torch.tensor([1], device=device)
    while len(buffer):
        distributed.all_reduce(buffer)
        if math.isnan(buffer[0].item()):
            distributed.broadcast(size, 0)
            buffer = torch.full((int(size),), float(rank), device=device)
    distributed.destroy_process_group()
