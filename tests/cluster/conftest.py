import sys

import pytest

# Runs `python -m PROGRAM ...` with an executor that asks after its jobs at once. Slurm's waits ten seconds longer
# each time that none has ended.
IMPATIENT = """
import asyncio, runpy, sys
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

RemoteExecutor.sleep = lambda self: asyncio.sleep(0.3)
sys.argv = sys.argv[3:]
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
"""


@pytest.fixture
def project(project):
    """Jobs start Snakemake by themselves, so no command may come from the preloaded server."""
    project.preloaded_server, project.wrapper = None, [sys.executable, "-c", IMPATIENT]
    return project
