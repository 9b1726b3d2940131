#!/usr/bin/env bash
# Builds the tools, measures them beside their peers, and prints the tables of docs/performance.md:
# those named, or all. --help lists them. The first run installs the peers in build/benchmark.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh python3-venv time >&2
cmake --build build --target tbe-benchmarks >&2

venv=build/benchmark/venv
requirements=test/Benchmark/requirements.txt
if ! cmp -s "$requirements" "$venv/requirements.txt"; then
  echo "Installing $requirements" >&2
  /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$requirements"
  cp "$requirements" "$venv/requirements.txt"
fi
PYTHONPATH=test/Numeric exec "$venv/bin/python" test/Benchmark/benchmark.py "$@"
