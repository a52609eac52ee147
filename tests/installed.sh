#!/usr/bin/env bash
# Installs gridmark in a clean venv, from a wheel or from the requirement given, and uses it in an empty folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/venv"
if [ $# -eq 0 ]; then
  "$work/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$work" "$root"
  set -- "$work"/gridmark-*.whl
fi
"$work/venv/bin/pip" install --quiet --no-compile "$1"

mkdir "$work/empty"
cd "$work/empty"
export PATH=$work/venv/bin:/usr/bin:/bin XDG_CACHE_HOME=$work/cache
gridmark run --cores 2 --quiet --config budget=0.01
gridmark init study
python - <<'END'
import pandas as pd

rows = pd.read_parquet("results/quick/summary.parquet")
assert set(rows["status"]) <= {"ok", "unavailable", "unsupported"}, rows["reason"].dropna().unique()
assert {"numpy", "opencl"} <= set(rows["library"][rows["status"] == "ok"])
assert "Who wins where" in open("results/quick/report.html").read()
END
