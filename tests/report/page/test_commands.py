"""The commands of results that are too dear to measure here."""

import json
import shlex

import pandas as pd

from gridmark.report.page.commands import with_commands


def command_of(record, **provenance):
    facts = json.dumps({"hardware": {}, "variables": {}} | provenance)
    row = {"library": "numpy", "device": "cpu", "threads": 1, "verified": True, "source": None}
    return with_commands(pd.DataFrame([row | {"parameters": json.dumps(record), "provenance": facts}])).iloc[0]


def test_a_secret_is_asked_for_and_a_home_folder_is_expanded():
    row = command_of({"workload": "gemm"}, variables={"MKL_TOKEN": "(hidden)", "MKL_DIR": "~/my mkl"})
    assert row["command"].startswith("MKL_DIR=~/'my mkl' ./run ") and row["needs"] == "the secret MKL_TOKEN"


def test_a_models_files_are_named_by_their_paths():
    record = {
        "workload": "model",
        "model": "vad.onnx",
        "file": "68e0",
        "inputs_file": "a.npz",
        "parent": "",
        "data": "1",
    }
    row = command_of(record, source="nets/vad.onnx", inputs_source="data/a.npz")
    assert json.loads(shlex.split(row["case_command"])[1]) == {
        "workload": "model",
        "model": "nets/vad.onnx",
        "inputs": "data/a.npz",
    }
    assert row["case_needs"] == "nets/vad.onnx, data/a.npz"
