#!/usr/bin/env bash
# Builds everything and runs all tests. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh --tests
cmake --build --preset default
ctest --preset default "$@"
