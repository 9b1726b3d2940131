"""Makes the fuzzer's seeds from the project's own tests."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
LARGEST = 16 << 10
PLATFORM = b"""[version]
SoC_version=Ascend310P3
Short_SoC_version=Ascend310P
[SoCInfo]
ai_core_cnt=4
[AICoreSpec]
l1_size=2048
ub_size=512
"""
TEXTS = {
    "aipp": [
        b"aipp_op { aipp_mode: static input_format: RGB888_U8 mean_chn_0: 7 var_reci_chn_1: 0.5\n"
        b"src_image_size_w: 12 src_image_size_h: 10 crop: true load_start_pos_w: 2 crop_size_w: 6\n"
        b"crop_size_h: 8 padding: true left_padding_size: 2 rbuv_swap_switch: true }",
        b"aipp_op { aipp_mode: static related_input_rank: 0 input_format: YUV420SP_U8\n"
        b"csc_switch: true matrix_r0c0: 256 matrix_r1c2: -183 input_bias_1: 128 min_chn_2: 1.5 }",
    ],
    "mixlist": [b'{"black-list": {"to-add": ["Relu"]}, "white-list": {"to-remove": ["Conv2D"]}}'],
    "fusion-switches": [
        b'{"Switch": {"GraphFusion": {"ALL": "off"}, "UBFusion": {"AutomaticUbFusion": "on"}}}',
        b"# switches\nFixPipe:off\nTbeConvDoubleInFusionPass:on\n",
    ],
}
# The numeric tests that build small models of their own.
BUILDERS = ["ge", "onnx_files", "operators", "quantization", "ranges", "transformers"]


class Seeds:
    def __init__(self, tools: Path, work: Path) -> None:
        self.tools, self.work = tools, work

    def add(self, reader: str, data: bytes) -> None:
        (folder := self.work / reader).mkdir(exist_ok=True)
        if 0 < len(data) <= LARGEST:
            (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)

    def output(self, tool: str, *arguments: str | Path, data: bytes = b"") -> bytes:
        """Empty if the tool refuses."""
        run = subprocess.run([self.tools / tool, *arguments], input=data, capture_output=True)
        return run.stdout if run.returncode == 0 else b""

    def add_ir(self, text: bytes) -> None:
        """Adds it, and what the tools make of it."""
        self.add("mlir", text := re.sub(rb"(?m)^\s*//.*\n", b"", text))
        if b"tosa." in text:
            self.add("tosa", text)
        if not (bytecode := self.output("tbe-opt", "--emit-bytecode", data=text)):
            return
        self.add("bytecode", bytecode)
        stages = ["--tbe-infer-formats=soc-version=Ascend310P3", "--tbe-fuse", "--tbe-plan-memory"]
        planned = self.output("tbe-opt", *stages, data=text)
        self.add("mlir", planned)
        self.add("ge-text", self.output("tbe-translate", "--export-ge", data=planned or text))
        (binary := self.work / "graph.pb").write_bytes(b"")
        self.output("tbe-translate", "--export-ge", "-o", binary, data=text)
        self.add("ge-binary", binary.read_bytes())
        if planned and (launches := self.output("tbe-opt", "--tbe-lower-to-launch", data=planned)):
            self.add("mlir", launches)
            for kind in ("op-json", "singleop-json"):
                self.add(kind, self.output("tbe-translate", f"--export-{kind}", data=launches))

    def add_lit_inputs(self) -> None:
        for path in (ROOT / "test").rglob("*.mlir"):
            for text in path.read_bytes().split(b"// -----"):
                self.add_ir(text)
        for path in (ROOT / "test").rglob("*.test"):
            parts = re.split(rb"(?m)^(?://|#)--- (.*)\n", path.read_bytes())
            for name, text in zip(parts[1::2], parts[2::2], strict=True):
                if name.endswith(b".mlir"):
                    self.add_ir(text)
                elif name.endswith(b".ini") or b"paramType" in text:
                    self.add("store", text)
                elif name.endswith(b".json"):
                    self.add("singleop-json" if "singleop" in path.name else "op-json", text)

    def add_ge_graph(self, data: bytes) -> None:
        if re.search(rb'graph \{|"graph":', data):
            self.add("ge-text", data)
        elif data.startswith(b"IMOD"):
            self.add("ge-binary", data)

    def add_numeric_inputs(self) -> None:
        """Runs each numeric test as far as its first call of a tool, and takes what it built."""
        sys.path.insert(0, str(numeric := ROOT / "test" / "Numeric"))
        import harness
        import test_time

        for text in test_time.SPELLINGS.values():
            self.add("profile", text.encode())

        build = harness.Graph.model

        def take_model(*arguments: Any) -> Any:
            self.add("onnx", (model := build(*arguments)).SerializeToString())
            return model

        def take_files(tools: Any, *_: object, **__: object) -> None:
            for path in filter(Path.is_file, tools.folder.iterdir()):
                self.add_ge_graph(path.read_bytes())
            pytest.skip()

        harness.Graph.model, harness.Tools.call = take_model, take_files
        os.environ.pop("TBE_TEST_DATA", None)
        tests = [str(numeric / f"test_{name}.py") for name in BUILDERS]
        pytest.main([*tests, "-p", "no:terminal", "-o", "addopts="])

    def add_folder(self) -> None:
        """The reader damages a copy of `compiled`, and runs it on `compiled.npy`."""
        folder = self.work / "compiled"
        self.output("tbe-compile", ROOT / "docs/examples/small_cnn.mlir", "-o", folder)
        np.save(self.work / "compiled.npy", np.ones((1, 1, 32, 32), np.float32))
        for path in [folder / "weights.bin", *folder.rglob("*.json")]:
            if path.name != "report.json":
                self.add("folder", f"{path.name}\n".encode() + path.read_bytes())

    def add_all(self) -> None:
        self.add_lit_inputs()
        self.add_numeric_inputs()
        self.add_folder()
        self.add("platform", PLATFORM)
        self.add("time-figures", (ROOT / "lib/Target/Times/ascend310p.ini").read_bytes())
        for reader, texts in TEXTS.items():
            for text in texts:
                self.add(reader, text)
        for text in (b"x:1,16,8,8", b"x:1~6,16,-1,8;", b"x: -1, 16, 4~-1, 8"):
            self.add("input-shape", text)
        for dtype in ("<f2", ">f4", "|b1", ">i8", "<c8"):
            for array in (np.ones((), dtype), np.ones((2, 3, 4), dtype, order="F")):
                np.save(path := self.work / "array.npy", array)
                self.add("npy", path.read_bytes())
