tbe_add_library(TbeTransforms USES_MLIR
  Check.cpp Evaluate.cpp FoldBatchNorm.cpp FoldConstants.cpp Fuse.cpp InferFormats.cpp
  InferShapes.cpp InputShapes.cpp PinLayouts.cpp PlanMemory.cpp Reorder.cpp
  PUBLIC TbeAnalysis
  PRIVATE TbeKernels)
