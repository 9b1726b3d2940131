// The files that hold a GE model: text, binary, .om, and an .om's JSON.

#ifndef TBE_LIB_TRANSLATE_GE_CONTAINER_H
#define TBE_LIB_TRANSLATE_GE_CONTAINER_H

#include "GeGraph.pb.h"

#include "mlir/IR/Location.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tbe::ge {

struct Container {
  ModelDef model;
  /// The weight partition of an .om, which points into the file.
  llvm::StringRef weights;
};

mlir::FailureOr<Container> readContainer(llvm::MemoryBufferRef file,
                                         mlir::MLIRContext &context);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_CONTAINER_H
