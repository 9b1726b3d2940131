// Finds constant shapes that hold only for the dims that a model fixes.

#ifndef TBE_LIB_TRANSLATE_ONNX_REPLACEDDIMS_H
#define TBE_LIB_TRANSLATE_ONNX_REPLACEDDIMS_H

#include "tbe/Dialect/IR/Size.h"

namespace tbe::onnx_import {

/// The shapes of a node's first input and output.
struct Reshaping {
  Sizes input, output;
};

/// Whether nodes of this type take a shape, or bounds, as numbers.
bool takesShape(llvm::StringRef opType);

/// A dim of the output that was one of the input with the model's `own` dims,
/// but that no longer follows it with those that were `given`.
std::optional<size_t> findStuckDim(llvm::StringRef opType, const Reshaping &own,
                                   const Reshaping &given);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_REPLACEDDIMS_H
