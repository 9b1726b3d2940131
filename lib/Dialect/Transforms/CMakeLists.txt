tbe_add_library(TbeTransforms USES_MLIR
  Evaluate.cpp FoldBatchNorm.cpp FoldConstants.cpp Fuse.cpp InferFormats.cpp InferShapes.cpp
  InputShapes.cpp PinLayouts.cpp PlanMemory.cpp
  PUBLIC TbeAnalysis
  PRIVATE TbeKernels)
