tbe_add_library(TbeTransforms USES_MLIR
  ApplyFormats.cpp Check.cpp ConstantBudget.cpp Decompose.cpp Evaluate.cpp FoldBatchNorm.cpp
  FoldConstants.cpp
  Fuse.cpp InferFormats.cpp InferShapes.cpp InputShapes.cpp LowerQuantization.cpp PinLayouts.cpp
  PlanMemory.cpp Recognize.cpp Reorder.cpp Runnable.cpp SetTarget.cpp SingleRows.cpp ShapeArithmetic.cpp
  EntryPoints/Adapters.cpp EntryPoints/CrossingForms.cpp EntryPoints/IndexArithmetic.cpp
  EntryPoints/Segments.cpp
  EntryPoints/Positions.cpp EntryPoints/Specialize.cpp EntryPoints/SplitDecoder.cpp
  EntryPoints/SplitGears.cpp Precision/ApplyPrecision.cpp Precision/AssignPrecision.cpp
  Precision/Calibration.cpp Precision/CautiousPlan.cpp Precision/ConstantSizes.cpp
  Precision/Culprits.cpp Precision/Hazards.cpp Precision/Masks.cpp Precision/Simulation.cpp
  Precision/ProgramCalibration.cpp Precision/ProgramWalk.cpp Precision/Surroundings.cpp
  Transformers/Attention.cpp Transformers/Caches.cpp Transformers/PossibleValues.cpp
  Transformers/Products.cpp Transformers/RecognizeLayers.cpp Transformers/Rotaries.cpp
  PUBLIC TbeAnalysis
  PRIVATE TbeKernels)
