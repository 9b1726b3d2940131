tbe_add_library(TbeCompiler USES_MLIR
  Artifacts.cpp Compare.cpp Compiler.cpp ObjectFile.cpp Pipeline.cpp Report.cpp StagedFolder.cpp
  PUBLIC TbeConversion TbeTransforms TbeTranslate)
