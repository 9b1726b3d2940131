import os
from pathlib import Path

import lit.formats

build = Path(lit_config.params["build"])

config.name = "tbe"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
# Other tests read the files in these.
config.excludes = ["Compatibility", "Install", "Runtime"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), lit_config.params["llvm_tools"], os.environ["PATH"]]
)
config.substitutions += [
    ("%{build}", str(build)),
    ("%{docs}", str(Path(__file__).resolve().parent.parent / "docs")),
    # A plugin with sanitizers needs their runtime in the stock mlir-opt.
    ("%{plugin-env}", os.environ.get("TBE_PLUGIN_ENV", "")),
]

if data := os.environ.get("TBE_TEST_DATA"):
    config.available_features.add("test-data")
    config.substitutions.append(("%{data}", data))
