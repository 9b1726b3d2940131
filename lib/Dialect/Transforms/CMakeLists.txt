tbe_add_library(TbeTransforms USES_MLIR
  Check.cpp ConstantBudget.cpp Evaluate.cpp FoldBatchNorm.cpp FoldConstants.cpp Fuse.cpp
  InferFormats.cpp
  InferShapes.cpp InputShapes.cpp LowerQuantization.cpp PinLayouts.cpp PlanMemory.cpp
  Recognize.cpp Reorder.cpp SetTarget.cpp ShapeArithmetic.cpp
  Precision/ApplyPrecision.cpp Precision/AssignPrecision.cpp Precision/Calibration.cpp
  Precision/CautiousPlan.cpp Precision/ConstantSizes.cpp Precision/Culprits.cpp
  Precision/Hazards.cpp Precision/Masks.cpp Precision/Simulation.cpp
  PUBLIC TbeAnalysis
  PRIVATE TbeKernels)
