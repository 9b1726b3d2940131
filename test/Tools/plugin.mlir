// A stock mlir-opt gives what tbe-opt gives.
// DEFINE: %{passes} = --pass-pipeline="builtin.module(tbe-pipeline{soc-version=Ascend910B2})"
// RUN: env %{plugin-env} mlir-opt %s --load-dialect-plugin=%{build}/lib/libTbePlugin.so \
// RUN:   --load-pass-plugin=%{build}/lib/libTbePlugin.so %{passes} -o %t
// RUN: tbe-opt %s %{passes} | diff %t -
// RUN: FileCheck %s < %t

// CHECK: llvm.call @tbeLaunch
func.func @relu(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = tbe.elementwise <Relu> %x : tensor<4xf16>
  return %y : tensor<4xf16>
}
