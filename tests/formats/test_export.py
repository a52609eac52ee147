import json
import resource
import sys
from pathlib import Path

import pandas as pd
import pytest

from gridmark.base.errors import InputError
from gridmark.base.privacy import shareable
from gridmark.formats.exporting import export
from gridmark.results import load_samples, load_summary
from gridmark.workloads.gemm import Gemm
from invented import invent
from project import ADAPTER, cubes

CASES = [Gemm(m=size, n=8, k=8) for size in (8, 16)]


def test_each_format_has_the_whole_store(project):
    invent(CASES, ["mkl", "=cmd"], version="1")
    invent(CASES, ["mkl"], version="2", day=2)
    summary, samples = load_summary(), load_samples()
    assert summary["version"].tolist() == ["1", "2"] * 2 and len(load_summary(history=True)) == 6
    medians = samples.groupby(["id", "round"])["seconds"].median().groupby("id").median()
    assert medians[summary["id"]].tolist() == pytest.approx(summary["median_s"].tolist(), rel=0.01)

    export(Path("results"), Path("out/all.csv"))
    assert pd.read_csv("out/all.csv")["library"].tolist() == ["'=cmd", "mkl"] * 2
    export(Path("results"), Path("all.parquet"))
    pd.testing.assert_frame_equal(pd.read_parquet("all.parquet"), summary)
    export(Path("results"), Path("all.json"))
    entries = [
        entry for entry in json.loads(Path("all.json").read_text())["benchmarks"] if "8x8x8/mkl" in entry["name"]
    ]
    assert [entry["run_type"] for entry in entries] == ["iteration"] * 6 + ["aggregate"]
    assert entries[-1]["real_time"] == pytest.approx(summary["median_s"][1] * 1e9)
    assert entries[0]["cpu_time"] == pytest.approx(2 * entries[0]["real_time"])
    for name, message in {"all.txt": ".csv, .parquet or .json", "results/store/all.parquet": "is in the store"}.items():
        with pytest.raises(InputError, match=message):
            export(Path("results"), Path(name))


@pytest.mark.parametrize("name", ["all.csv", "all.parquet", "all.json"])
def test_a_failed_export_leaves_the_earlier_file(project, name):
    invent(CASES, ["mkl", "blis"])
    earlier, limits = project.write(name, "earlier"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))  # as on a full disk
    try:
        with pytest.raises(OSError, match=name):
            export(Path("results"), earlier)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    next(Path("results").rglob("*.parquet")).write_text("")
    with pytest.raises(InputError, match="is damaged"):
        export(Path("results"), earlier)
    assert earlier.read_text() == "earlier" and not list(project.folder.glob(".*"))


def test_nothing_shared_holds_a_home_or_a_secret(project, monkeypatch):
    monkeypatch.setenv("MKL_ACCESS_TOKEN", "hunter2")
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-I/home/alice/include")
    source = ADAPTER + "\n    def __init__(self, target, **options):\n        super().__init__(target)\n"
    project.adapter("mine", source, api_key="hunter2", cache=str(Path.home() / "cache"))
    project.suite(["mine"], cubes(8))
    project.snakemake()
    project.snakemake("--report", "snakemake.html")
    texts = [
        path.read_text() for path in Path("results/study").rglob("*") if path.suffix in (".html", ".tex", ".csv", ".md")
    ]
    shared = " ".join([project.stored().to_csv(), *texts, Path("snakemake.html").read_text()])
    assert "Speed on each case" in Path("snakemake.html").read_text()
    assert not [
        private
        for private in ["hunter2", "/alice", f"{Path.home()}/", str(project.folder), sys.prefix]
        if private in shared
    ]


def test_paths_and_urls_lose_their_private_parts():
    texts = ["/home/bob/a.so: no", "https://bob:pw@host/x", "m/n", 3]
    assert shareable({"max_tokens": "9", "texts": texts}) == {
        "max_tokens": "9",
        "texts": ["~/a.so: no", "https://host/x", "m/n", 3],
    }
