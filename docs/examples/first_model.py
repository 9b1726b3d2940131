from pathlib import Path

import numpy as np
import tbe_mlir

model = tbe_mlir.compile(Path(__file__).parent / "tiny.mlir", soc_version="Ascend910B2")
print(model.report["summary"]["kernels"], "kernels")
for conversion in model.report["conversions"]:
    print(conversion["reason"])

[y] = model.run(np.ones((1, 3, 8, 8), np.float32))
np.testing.assert_array_equal(y, 27 * 0.125)
