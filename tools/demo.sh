#!/usr/bin/env bash
# Builds the tools, then compiles and runs the example, or the model and tbe-run flags given.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

"$root/tools/setup.sh"
(cd "$root" && cmake --build --preset tools)
echo
if (($# == 0)); then
  set -- "$root/docs/examples/small_cnn.mlir"
fi
exec "$root/build/bin/tbe-run" "$@"
