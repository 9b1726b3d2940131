tbe_add_library(TbeConversion USES_MLIR LowerToLaunch.cpp ModelTables.cpp TbeToLLVM.cpp
  PUBLIC TbeAnalysis)
