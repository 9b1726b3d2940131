#!/usr/bin/env bash
# Makes the archive and the wheel in build/dist. Then runs a model outside the checkout with each,
# and with a pip install from this repository's last commit.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
dist=$root/build/dist

tools/setup.sh --tests
cmake --build --preset default
rm -rf "$dist"
cpack --config build/CPackConfig.cmake -B "$dist"
build/venv/bin/pip wheel --quiet --no-deps --wheel-dir "$dist" .

echo "== The archive"
CC=clang-22 CXX=clang++-22 test/Install/check.sh "$dist"/*.tar.gz

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp docs/examples/{first_model.py,tiny.mlir} "$work"
cd "$work"
url=$("$root/build/venv/bin/python" -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$root")
for source in "$dist"/*.whl "git+$url"; do
  echo "== pip install $source"
  "$root/build/venv/bin/python" -m venv --clear venv
  venv/bin/pip install --quiet "$source"
  venv/bin/python first_model.py
done
