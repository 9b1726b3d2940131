tbe_add_library(TbeConversion USES_MLIR LowerToLaunch.cpp ModelTables.cpp Slices.cpp TbeToLLVM.cpp
  PUBLIC TbeAnalysis)
