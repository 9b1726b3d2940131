// ONNX's element types and tensors.

#ifndef TBE_LIB_TRANSLATE_ONNX_TENSOR_H
#define TBE_LIB_TRANSLATE_ONNX_TENSOR_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace tbe::onnx_import {

/// Null for a type that no operator takes.
mlir::Type convertElementType(mlir::MLIRContext *context, int64_t onnxType);
std::string elementTypeName(int64_t onnxType);

/// Takes the data out of `tensor`, or maps it from a file in the folder of the
/// model that `loc` names. Null after an error.
mlir::ElementsAttr convertTensor(onnx::TensorProto &tensor, mlir::Location loc);

/// The file that holds an external tensor of the model at `model`.
std::string externalPath(const onnx::TensorProto &tensor,
                         llvm::StringRef model);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_TENSOR_H
