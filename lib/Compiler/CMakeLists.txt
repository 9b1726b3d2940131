tbe_add_library(TbeCompiler USES_MLIR
  Compare.cpp Compiler.cpp Graph.cpp GraphBuilder.cpp Options.cpp Pipeline.cpp Result.cpp
  Atc/Command.cpp Atc/TuningFiles.cpp
  Boundary/Aipp.cpp Boundary/AippConfig.cpp Boundary/Boundary.cpp Folder/Artifacts.cpp
  Folder/ObjectFile.cpp Folder/OwnFiles.cpp Folder/ProgramWriter.cpp Folder/StagedFolder.cpp
  Report/Audit.cpp Report/Diagram.cpp Report/Graphviz.cpp Report/HtmlReport.cpp Report/Report.cpp
  Report/LaunchWork.cpp Report/Measured.cpp Report/ReportJson.cpp Report/Summary.cpp
  PUBLIC TbeConversion TbeGe TbeTransforms TbeTranslate
  PRIVATE TbeRuntime)
