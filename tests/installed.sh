#!/usr/bin/env bash
# Installs gridmark's wheel in a clean venv of the Python given, and uses it in an empty folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${1:-python3}" -m venv "$work/venv"
"$work/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$work" "$root"
"$work/venv/bin/pip" install --quiet --no-compile "$(echo "$work"/gridmark-*.whl)[mnn]"

mkdir "$work/empty"
cd "$work/empty"
export PATH=$work/venv/bin:/usr/bin:/bin XDG_CACHE_HOME=$work/cache GRIDMARK_LOCK=$work/lock
gridmark run --cores 2 --quiet rules --config budget=0.01
gridmark init study
python "$root/tests/check_quick.py" numpy opencl
