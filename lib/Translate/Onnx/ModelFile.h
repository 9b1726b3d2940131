// Keeps protobuf from copying the weights of a model.

#ifndef TBE_LIB_TRANSLATE_ONNX_MODELFILE_H
#define TBE_LIB_TRANSLATE_ONNX_MODELFILE_H

#include "llvm/Support/MemoryBufferRef.h"

#include <string>

namespace tbe::onnx_import {

/// The same ModelProto, where each large tensor is external data that lies in
/// `file` itself. What is malformed stays as it is, for the parser to refuse.
std::string referToWeights(llvm::MemoryBufferRef file);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_MODELFILE_H
