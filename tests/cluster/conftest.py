import subprocess
import sys
from pathlib import Path

import pytest

import preloaded

# Each submitted job starts Snakemake once or twice, which would be most of these tests' time. So all of those come
# from a preloaded server too. Unlike the usual one, it leaves gridmark's job to start where the scheduler puts it.
SERVER = """
import asyncio, os, shlex, sys
import preloaded
from gridmark.workflow import pipeline, shell
from snakemake_executor_plugin_slurm_jobstep import Executor as JobStep
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

os.register_at_fork(after_in_child=lambda: setattr(pipeline, "job_command", shell.job_command))
# It is followed by `-m snakemake`, of which the shell takes `-m` as its own name.
python = shlex.join(["sh", "-c", f'exec {shlex.join(preloaded.command(sys.argv[1], "")[:-1])} "$@"'])
RemoteExecutor.get_python_executable = JobStep.get_python_executable = lambda self: python
# Slurm's executor would wait ten seconds longer each time that no job has ended.
RemoteExecutor.sleep = lambda self: asyncio.sleep(0.3)
preloaded.serve(sys.argv[1])
"""


@pytest.fixture(scope="package")
def cluster_server(tmp_path_factory):
    pytest.importorskip("snakemake_executor_plugin_slurm_jobstep", reason="needs tests/cluster/requirements.txt")
    path = tmp_path_factory.mktemp("cluster") / "socket"
    code = f"import sys; sys.path.append({str(Path(preloaded.__file__).parent)!r}){SERVER}"
    with subprocess.Popen([sys.executable, "-c", code, path], stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        yield lambda: path
        server.kill()


@pytest.fixture
def on_a_cluster(project, cluster_server):
    project.preloaded_server = cluster_server
