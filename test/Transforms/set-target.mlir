// RUN: tbe-opt %s --tbe-set-target | FileCheck %s --check-prefix=KEPT
// RUN: tbe-opt %s --tbe-set-target="soc-version=ascend910b2 backend=aclnn" | FileCheck %s
// RUN: not tbe-opt %s --tbe-set-target=soc-version=Ascend1 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// KEPT: #tbe.target<"Ascend310P3">
// CHECK: #tbe.target<"Ascend910B2"{{.*}}"aclnn"
// UNKNOWN: error: {{.*}}Ascend1
module attributes {tbe.target = #tbe.target<"Ascend310P3">} {}
