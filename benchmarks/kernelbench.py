"""KernelBench's problems against themselves, at reduced sizes.

python benchmarks/kernelbench.py FOLDER [--every N] [--judge-only], where FOLDER holds level1, level2 and level3.
`--judge-only` times nothing: it tries only the judge, on the reference's own outputs, in this process.
"""

import argparse
import ast
import json
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from gridmark.base.user_files import assigned_names, run_file
from gridmark.config import Configuration
from gridmark.config.checks import load_check
from gridmark.models.workload_files import functions_of
from gridmark.worker.references import describe

CAPS = [16, 32, 64, 128, 256]
MOST_ELEMENTS = 30e6  # of inputs and weights


def capped(value, cap):
    """Halving keeps most sizes divisible by the numbers of groups and heads."""
    if isinstance(value, tuple | list):
        return [capped(item, cap) for item in value]
    while type(value) is int and value > cap:
        value //= 2
    return value


def literals(path):
    found = {}
    for statement in ast.parse(path.read_bytes()).body:
        with suppress(Exception):  # it uses other names, and follows them
            if names := assigned_names(statement):
                exec(ast.unparse(statement), {"__builtins__": {}}, assigned := {})
                found |= {name: assigned[name] for name in names}
    return found


def elements(path, values):
    """Of the problem's inputs and weights, or None if it does not run at these sizes."""
    with suppress(Exception), torch.no_grad():
        with torch.device("meta"):
            module = run_file(path, values)
            tensors = [*module.get_inputs(), *module.Model(*module.get_init_inputs()).parameters()]
            count = sum(tensor.numel() for tensor in tensors if isinstance(tensor, torch.Tensor))
        if count < MOST_ELEMENTS:
            module.Model(*module.get_init_inputs())(*module.get_inputs())
            return count
    return None


def reduced_sizes(path):
    """Each cap on all sizes that works, lowest first. Then a small batch, with each size that can be lowered alone."""
    given = literals(path)
    batch = {"batch_size": 2} if "batch_size" in given else {}
    for cap in CAPS:
        values = {
            name: capped(value, 4 if "groups" in name and "num" in name else cap) for name, value in given.items()
        }
        if sizes := next((sizes for sizes in (values | batch, values) if elements(path, sizes)), None):
            yield sizes
    for name, value in given.items():
        if name not in batch and capped(value, 64) != value and elements(path, batch | {name: capped(value, 64)}):
            batch[name] = capped(value, 64)
    yield batch


def judged(path, sizes):
    case = load_check(Configuration(), str(path), [], json.dumps(sizes), None).case
    case = replace(case, operands=describe(case.message))
    if case.signature.blindness:
        return "unable to tell", case.signature.blindness
    case, rng = case.run_by(functions_of(case)), np.random.default_rng()
    output = np.empty(case.output.shape, case.output.dtype)
    for index in [None, *range(case.hard_passes)]:
        case.fill(inputs := [np.empty(operand.shape, operand.dtype) for operand in case.inputs], rng)
        if index is not None:
            case.harden(index, inputs, rng)
        values = {spec.name: spec.values(array) for spec, array in zip(case.signature.inputs, inputs, strict=True)}
        results = case.runner.evaluate(values | case.signature.constants, case.dtype)
        for part, result in zip(case.parts(output), results, strict=True):
            part[...] = result
        if index is None and not (error := case.reference(inputs, rng)(output)) <= case.tolerance:
            return "wrong", f"error {error:.1e}"
        if index is not None and (fault := case.hard_reference(index, inputs, rng)(output)):
            return "wrong", fault
    return "ok", "" if case.signature.runs_in_float64 else "judged without float64"


def checked(path, sizes):
    command = [sys.executable, "-m", "gridmark", "check", path, path, "--case", json.dumps(sizes), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        return "did not run", done.stderr.strip()
    (verdict,) = json.loads(done.stdout)
    reason = verdict["reason"] or f"speed-up {verdict['speedup']:.2f}"
    return "unable to tell" if reason.startswith("unable to tell") else verdict["status"], reason


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--judge-only", action="store_true")
    arguments, counts = parser.parse_args(), Counter()
    for path in sorted(arguments.folder.glob("level[123]/*.py"))[:: arguments.every]:
        try:
            # Sizes can be too small to tell by, as a group of one element is for a norm.
            for sizes in islice(reduced_sizes(path), 3):
                status, reason = (judged if arguments.judge_only else checked)(path, sizes)
                if status != "unable to tell":
                    break
        except Exception as error:
            status, reason = "did not run", repr(error)
        counts[status] += 1
        print(f"{path.parent.name}/{path.stem}: {status}  {reason}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
