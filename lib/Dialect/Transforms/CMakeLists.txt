tbe_add_library(TbeTransforms USES_MLIR
  Check.cpp ConstantBudget.cpp Evaluate.cpp FoldBatchNorm.cpp FoldConstants.cpp Fuse.cpp
  InferFormats.cpp
  InferShapes.cpp InputShapes.cpp LowerQuantization.cpp PinLayouts.cpp PlanMemory.cpp
  Recognize.cpp Reorder.cpp SetTarget.cpp ShapeArithmetic.cpp
  PUBLIC TbeAnalysis
  PRIVATE TbeKernels)
