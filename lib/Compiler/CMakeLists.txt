tbe_add_library(TbeCompiler USES_MLIR
  Aipp.cpp AippConfig.cpp Boundary.cpp
  Artifacts.cpp Audit.cpp Compare.cpp Compiler.cpp Diagram.cpp Graph.cpp GraphBuilder.cpp
  Graphviz.cpp HtmlReport.cpp ObjectFile.cpp Options.cpp OwnFiles.cpp Pipeline.cpp
  ProgramWriter.cpp Report.cpp Result.cpp StagedFolder.cpp
  PUBLIC TbeConversion TbeGe TbeTransforms TbeTranslate
  PRIVATE TbeRuntime)
