tbe_add_library(TbeConversion USES_MLIR
  CodeEmitter.cpp HostCode.cpp LowerToLaunch.cpp ModelTables.cpp ShareWeights.cpp Slices.cpp
  TbeToLLVM.cpp
  PUBLIC TbeAnalysis
  PRIVATE TbeRuntime)
