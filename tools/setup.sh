#!/usr/bin/env bash
# Installs what the build needs on Debian 12 and configures it. With --tests, also what the tests
# and lints need. Other arguments are further packages. Does nothing that is already done.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
  ccache clang-22 cmake libabsl-dev libdnnl-dev libgmock-dev libgtest-dev libhwy-dev
  libmlir-22-dev libonnx-dev libprotobuf-dev lld-22 llvm-22-dev mlir-22-tools ninja-build
  libmimalloc-dev libxxhash-dev nlohmann-json3-dev protobuf-compiler
)
tests=false
if [[ ${1:-} == --tests ]]; then
  tests=true
  packages+=(
    chromium clang-format-22 clang-tidy-22 g++ libclang-22-dev llvm-22-tools python3-dev
    python3-venv strace
  )
  shift
fi
packages+=("$@")

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
    missing+=("$package")
done
if ((${#missing[@]})); then
  echo "Installing ${missing[*]}"
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi

if $tests && ! cmp -s test/requirements.txt build/venv/requirements.txt; then
  /usr/bin/python3 -m venv build/venv
  build/venv/bin/pip install --quiet --requirement test/requirements.txt
  cp test/requirements.txt build/venv/
fi

if $tests && ! grep -qs TBE_BUILD_PYTHON:BOOL=ON build/CMakeCache.txt; then
  cmake --preset default --log-level=WARNING -DTBE_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/build/venv/bin/python"
fi
[[ -f build/build.ninja ]] || cmake --preset default --log-level=WARNING
