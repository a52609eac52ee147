"""How long `quick` takes to reach its first measurement, from an empty store and cold caches.

Prints each line of progress with its time, and stops the run when measuring starts.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from gridmark.home import SNAKEFILE


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        started = time.monotonic()
        run = subprocess.Popen(
            [sys.executable, "-m", "snakemake", "--snakefile", SNAKEFILE, "--cores", "4"],
            cwd=folder,
            env=os.environ | {"XDG_CACHE_HOME": f"{folder}/cache"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        )

        def show() -> None:
            for line in run.stdout:
                if line.startswith(("gridmark:", "Building", "Job ")):
                    print(f"{time.monotonic() - started:5.1f} s  {line}", end="", flush=True)

        threading.Thread(target=show, daemon=True).start()
        while not Path(folder, "results/.journal").exists():
            if run.poll() is not None:
                sys.exit("the run ended before it measured anything")
            time.sleep(0.02)
        print(f"{time.monotonic() - started:5.1f} s  measuring starts")
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()


if __name__ == "__main__":
    main()
