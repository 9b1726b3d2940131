tbe_add_library(TbeDriver USES_MLIR Driver.cpp PUBLIC TbeCompiler)

tbe_add_executable(tbe-opt USES_MLIR tbe-opt.cpp PRIVATE TbeCompiler)
tbe_add_executable(tbe-translate USES_MLIR tbe-translate.cpp PRIVATE TbeDriver)
tbe_add_executable(tbe-compile USES_MLIR tbe-compile.cpp PRIVATE TbeDriver)
tbe_add_executable(tbe-run USES_MLIR tbe-run.cpp PRIVATE TbeDriver TbeExecution)
tbe_add_executable(tbe-layout tbe-layout.cpp PRIVATE TbeTarget)

add_custom_target(tbe-tools)
add_dependencies(tbe-tools tbe-opt tbe-translate tbe-compile tbe-run tbe-layout)
