"""report.html in a real browser."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gridmark.report.page import write_page
from gridmark.results import load_samples, load_summary
from gridmark.workloads.gemm import Gemm
from invented import invent
from project import cubes, need_system_package

HOSTILE = "</script><img src=x onerror=alert(1)>'$(x)"
CASES = [Gemm(m=size, n=8, k=8) for size in range(8, 38)]
HELPERS = """
const all = (selector) =>
  [...page.querySelectorAll(selector)].filter((node) => node.checkVisibility()).map((node) => node.innerText);
const choose = (name, value) => { page.forms.filters[name].value = value; page.forms.filters.oninput(); };
"""


def in_browser(steps):
    """Open the report in a frame, run the JavaScript `steps` with its document as `page`, and return their result."""
    need_system_package(shutil.which("chromium"), "chromium")
    script = f"const page = frames[0].document; {HELPERS} document.title = JSON.stringify((() => {{ {steps} }})());"
    Path("driver.html").write_text(f'<script>onload = () => {{ {script} }}</script><iframe src="report.html"></iframe>')
    options = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--enable-logging=stderr", "--dump-dom"]
    options += ["--user-data-dir=profile", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    done = subprocess.run(
        ["chromium", *options, Path("driver.html").absolute().as_uri()], capture_output=True, text=True, timeout=120
    )
    assert not [line for line in done.stderr.splitlines() if "CONSOLE" in line]
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", done.stdout)[1]))


def write(project):
    write_page("study", load_summary(history=True), load_samples(), project.folder, Path("report.html"))


@pytest.mark.system_packages
def test_filters_history_and_details(project):
    invent(CASES, ["mkl", HOSTILE], version="1")
    invent(CASES, ["mkl"], version="2", day=2, speed=2)
    invent(CASES[:5], ["mkl"], hardware="Chip Two")
    write(project)
    found = in_browser("""
        const found = {answer: all("#answer + ul li"), differs: all(".differs th"), first: all("#bars h3").length};
        page.querySelector("#bars > button").click();
        found.more = all("#bars h3").length;
        found.history = all("#history + div tr");
        choose("place", "Chip Two, 2 threads");
        found.narrowed = [all("#bars h3").length, all("#grid table > tr").length, all("#history + div").length];
        page.querySelector("#bars button.link").click();
        return {...found, details: all("dialog tr"), images: page.images.length};
    """)
    assert HOSTILE in found["answer"][0] and "across systems" in found["answer"][2] and found["images"] == 0
    assert {"CPU", "Library mkl"} <= set(found["differs"]) and "OS" not in found["differs"]
    assert (found["first"], found["more"], found["narrowed"]) == (20, 30, [5, 5, 0])
    assert float(re.search(r"([\d.]+)×", found["history"][1])[1]) == pytest.approx(2, rel=0.15)

    summary, samples = load_summary(), load_samples()
    expected = samples[samples["id"] == summary.query("hardware == 'Chip Two' and m == 8")["id"].item()]
    shown = [
        float(number)
        for line in found["details"]
        if line.startswith("Round")
        for number in re.findall(r"([\d.]+) µs", line)
    ]
    assert shown == pytest.approx((expected["seconds"] * 1e6).tolist(), rel=0.006)


@pytest.mark.system_packages
def test_the_command_that_it_shows_repeats_the_measurement(project):
    project.define(HOSTILE, adapter="numpy")
    project.suite([HOSTILE], cubes(8))
    project.measure()
    write(project)
    (command,) = in_browser('page.querySelector("#bars button.link").click(); return all("dialog pre");')
    subprocess.run(["bash", "-c", command], check=True, capture_output=True)
    assert len(stored := project.stored()) == 2 and stored["key"].nunique() == 1
