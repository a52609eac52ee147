"""Time the report page with 20,000 results: writing it, opening it, and filtering it. About a minute.

It needs Chromium on the PATH. The results are made up: 2 systems, 5 libraries and 2,000 cases.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

from gridmark.report.figures import write_figures
from gridmark.report.page import write_page
from gridmark.results import load_samples, load_summary
from gridmark.workloads.gemm import Gemm

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from invented import invent
from reader import Reader, chromium

LIBRARIES = ["numpy", "openblas", "mkl", "blis", "opencl"]
CASES = [Gemm(m=16 * m, n=16 * n, k=96) for m in range(1, 41) for n in range(1, 51)]
FILTERS = {
    "four libraries": "library=numpy&library=mkl&library=blis&library=opencl",
    "one system": "place=Chip+One%2C+2+threads",
    "a search": "case=64",
    "clearing": "",
}
TURNS = 3
# Each of these ends once the browser has painted the next frame.
PAINTED = "await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));"
OPENED = f"""new MutationObserver(async () => {{ {PAINTED} window.opened ??= performance.now(); }})
  .observe(document, {{ subtree: true, attributeFilter: ["class"] }})"""
FILTERED = f"""async (hash) => {{
  const start = performance.now();
  history.pushState(null, "", `#${{hash}}`);
  dispatchEvent(new Event("popstate"));
  {PAINTED}
  while (document.body.ariaBusy === "true") {{ {PAINTED} }}
  return (performance.now() - start) / 1000;
}}"""


def written() -> dict[str, float]:
    for hardware in ["Chip One", "Chip Two"]:
        invent(CASES, LIBRARIES, hardware, rounds=12)
    history, samples = load_summary(history=True), load_samples()
    write_figures(history, Path("figures"))
    start = time.perf_counter()
    write_page("study", history, samples, Path("figures"), Path("report.html"))
    return {"writing": time.perf_counter() - start}


def used(reader: Reader) -> dict[str, float]:
    page = reader.page
    page.add_init_script(OPENED)
    page.reload()
    found = {"opening": page.wait_for_function("() => window.opened").json_value() / 1000}
    for name, address in FILTERS.items():
        page.wait_for_timeout(1000)
        found[f"filter: {name}"] = page.evaluate(FILTERED, address)
    reader.figure("gemm-float32-speedup")
    start = time.perf_counter()
    page.evaluate(FILTERED, FILTERS["four libraries"])
    reader.figure("gemm-float32-speedup")
    return found | {"redrawing a figure in view": time.perf_counter() - start}


def main() -> None:
    """Given a folder that holds report.html, it only reads that."""
    os.chdir(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="gridmark-benchmark-"))
    if not Path("report.html").exists():
        print(json.dumps(written()))
    with chromium() as browser:
        turns = []
        for _ in range(TURNS):
            turns.append(used(reader := Reader(browser).open()))
            reader.page.close()
    print(f"{Path('report.html').stat().st_size / 1e6:.1f} MB; seconds, over {TURNS} turns:")
    print(pd.DataFrame(turns).agg([median, "max"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
