// The factors of ONNX's integer products, as the cube takes them.

#ifndef TBE_LIB_TRANSLATE_ONNX_INT8OPERAND_H
#define TBE_LIB_TRANSLATE_ONNX_INT8OPERAND_H

#include "Node.h"

namespace tbe::onnx_import {

/// It stands for `values - zero`. The cube has only signed bytes, so unsigned
/// ones and their zero point are 128 less here.
struct Int8Operand {
  /// Of int8, and of int32.
  Expr values, zero;
  /// False if `zero` is known to be all zeros.
  bool hasZero;

  static Int8Operand read(Node &node, size_t index, size_t zeroIndex);

  /// What `multiply`, which is linear, would make of `values - zero`.
  Expr centered(llvm::function_ref<Expr(Expr)> multiply) const;
};

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_INT8OPERAND_H
