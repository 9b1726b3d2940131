# The page's scripts become one, in this order.
set(script "")
foreach(name dom model tree layout details draw graph arena main)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/Report/Page/${name}.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND script "${text}")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Report/Page/page.css)
file(READ Report/Page/page.css style)
file(CONFIGURE OUTPUT PageText.cpp @ONLY CONTENT [[
#include "Compiler/Report/HtmlReport.h"
const llvm::StringRef tbe::kPageStyle = R"text(@style@)text";
const llvm::StringRef tbe::kPageScript = R"text(@script@)text";
]])

tbe_add_library(TbeCompiler USES_MLIR
  Compare.cpp Compiler.cpp Graph.cpp GraphBuilder.cpp Loading.cpp Options.cpp Pipeline.cpp
  Planning.cpp Result.cpp
  Atc/Command.cpp Atc/TuningFiles.cpp
  Boundary/Aipp.cpp Boundary/AippConfig.cpp Boundary/Boundary.cpp Folder/Artifacts.cpp
  Folder/ObjectFile.cpp Folder/OwnFiles.cpp Folder/ProgramWriter.cpp Folder/StagedFolder.cpp
  Report/Audit.cpp Report/LaunchWork.cpp Report/Measured.cpp Report/Report.cpp Report/ReportJson.cpp
  Report/Summary.cpp
  Report/Advice.cpp Report/Blocks.cpp Report/Causes.cpp Report/Diagram.cpp Report/HtmlReport.cpp
  Report/Layers.cpp Report/Names.cpp Report/Outline.cpp Report/PageData.cpp Report/Table.cpp
  Report/TimeTables.cpp ${CMAKE_CURRENT_BINARY_DIR}/PageText.cpp
  PUBLIC TbeConversion TbeGe TbeTransforms TbeTranslate
  PRIVATE TbeRuntime)
