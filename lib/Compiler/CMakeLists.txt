tbe_add_library(TbeCompiler USES_MLIR
  Artifacts.cpp Audit.cpp Compare.cpp Compiler.cpp Diagram.cpp Graphviz.cpp HtmlReport.cpp
  ObjectFile.cpp Pipeline.cpp Report.cpp StagedFolder.cpp
  PUBLIC TbeConversion TbeGe TbeTransforms TbeTranslate)
