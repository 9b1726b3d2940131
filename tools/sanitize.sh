#!/usr/bin/env bash
# Builds everything with ASan and UBSan in build-sanitize, with the fuzzer, and runs the tests.
# Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh --tests libclang-rt-22-dev
cmake --preset sanitize --log-level=WARNING
cmake --build --preset sanitize --target all tbe-fuzz
ctest --preset sanitize "$@"
