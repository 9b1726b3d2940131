#!/usr/bin/env bash
# Builds and tests each project beside this script against an installed package, outside the source
# tree. The argument is a build folder to install, or an archive from CPack.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ -d $1 ]]; then
  cmake --install "$1" --prefix "$work/moved" >/dev/null
  mv "$work/moved" "$work/package"
else
  mkdir "$work/package"
  tar -xf "$1" -C "$work/package" --strip-components=1
fi

for project in "$(dirname "$0")"/*/; do
  copy=$work/$(basename "$project")
  cp -r "$project" "$copy"
  cmake -S "$copy" -B "$copy/build" -G Ninja -DCMAKE_PREFIX_PATH="$work/package" --log-level=WARNING
  cmake --build "$copy/build"
  ctest --test-dir "$copy/build" --output-on-failure --no-tests=error
done
cd "$work"
package/bin/tbe-run package/share/doc/tbe-mlir/docs/examples/small_cnn.mlir
