tbe_add_library(TbeConversion USES_MLIR
  CodeEmitter.cpp HostCode.cpp LowerToLaunch.cpp ModelTables.cpp ProgramSteps.cpp
  ShareWeights.cpp Slices.cpp TbeToLLVM.cpp AscendC/AscendCOps.cpp AscendC/Buffers.cpp AscendC/Helpers.cpp
  AscendC/NestCalls.cpp AscendC/NestCopies.cpp AscendC/NestLoops.cpp AscendC/Passes.cpp
  AscendC/Scalars.cpp AscendC/ToEmitC.cpp
  PUBLIC TbeAnalysis
  PRIVATE TbeRuntime)
