#!/usr/bin/env bash
# Builds the tools, then checks pretrained models against onnxruntime: those named, or all that
# --help lists, and then PyTorch's own objects, torch-mlir's TOSA and generation.
# After --dynamic, it checks only models with control flow, or with dims from data.
# The first run installs PyTorch and downloads the models from Hugging Face. PyTorch
# and the ONNX files stay in build/pretrained.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh --tests
cmake --build --preset tools

venv=build/pretrained/venv
requirements=test/Benchmark/pretrained-requirements.txt
if ! cmp -s "$requirements" "$venv/requirements.txt"; then
  echo "Installing $requirements"
  /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$requirements"
  cp "$requirements" "$venv/requirements.txt"
fi
echo
if [[ ${1-} == --dynamic ]]; then
  exec "$venv/bin/python" test/Benchmark/dynamic.py "${@:2}"
fi
"$venv/bin/python" test/Benchmark/pretrained.py "$@"
if (($# == 0)); then
  cmake --build build --target TbePython
  "$venv/bin/python" test/Benchmark/from_torch.py
  "$venv/bin/python" test/Benchmark/from_tosa.py
  "$venv/bin/python" test/Benchmark/generation.py
  "$venv/bin/python" test/Benchmark/dynamic.py
fi
