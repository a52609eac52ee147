"""Start `snakemake` and `gridmark` in milliseconds, by forking a process that has already imported them.

Imports are most of the time of a short run. `serve` is the process that has them; `request` stands in for the command,
and hands over its arguments, folder, variables, CPUs and output. Workers always start as they do for users.
"""

import json
import os
import socket
import sys

MODULES = ["snakemake.cli", "snakemake.workflow", "snakemake.executors.local", "gridmark.workflow.pipeline"]
MODULES += ["gridmark.cli", "gridmark.measure.batch", "gridmark.report.figures", "gridmark.report.page"]
MODULES += ["snakemake.report", "smart_open", "pyarrow.pandas_compat", "gridmark.workflow.jobs"]


def command(address, program):
    return [sys.executable, "-S", __file__, "request", str(address), program]


def request(address, *arguments):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        connection.connect(address)
        message = [arguments, os.getcwd(), dict(os.environ), list(os.sched_getaffinity(0))]  # noqa: PTH109
        socket.send_fds(connection, [json.dumps(message).encode()], [1, 2])
        sys.exit(int(connection.recv(16)))


def serve(address):
    import shlex
    import signal

    from gridmark.machine.linux import die_with_parent

    die_with_parent()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        print("listening", flush=True)
        _load()
        jobs = shlex.join([*command(address, "gridmark"), "job"])
        sys.modules["gridmark.workflow.pipeline"].job_command = lambda in_conda: jobs
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        connection, _ = listener.accept()
        while os.fork():
            connection.close()
            connection, _ = listener.accept()
    die_with_parent()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _run(connection)


def _load():
    """Also what each command would build on first use."""
    import gc
    import importlib

    list(map(importlib.import_module, MODULES))
    from gridmark.base.json_files import _adapter
    from gridmark.workflow import manifests

    sys.modules["snakemake.cli"].get_argument_parser()
    list(map(_adapter, [manifests.Manifest, *manifests.Manifest.__subclasses__()]))
    gc.freeze()  # or each fork's first collection would copy all of its memory


def _run(connection):
    import atexit
    import traceback

    message, descriptors, _, _ = socket.recv_fds(connection, 1 << 20, 2)
    sys.argv, folder, variables, cpus = json.loads(message)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    os.sched_setaffinity(0, cpus)
    for stream, descriptor in enumerate(descriptors, 1):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    try:
        status = sys.modules[f"{sys.argv[0]}.cli"].main()
    except SystemExit as end:
        status = end.code
    except BaseException:
        traceback.print_exc()
        status = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    connection.send(str(int(status or 0)).encode())
    os._exit(0)


if __name__ == "__main__":
    {"request": request, "serve": serve}[sys.argv[1]](*sys.argv[2:])
