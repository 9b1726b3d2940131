add_compile_definitions(TBE_VERSION="${PROJECT_VERSION}")

add_library(TbeDriver STATIC Driver.cpp)
tbe_configure_target(TbeDriver)
tbe_use_mlir(TbeDriver)
target_link_libraries(TbeDriver PUBLIC TbeCompiler)

tbe_add_executable(tbe-opt USES_MLIR tbe-opt.cpp PRIVATE TbeCompiler)
tbe_add_executable(tbe-translate USES_MLIR tbe-translate.cpp PRIVATE TbeDriver)
tbe_add_executable(tbe-compile USES_MLIR tbe-compile.cpp PRIVATE TbeDriver)
set_target_properties(tbe-compile PROPERTIES TBE_STATIC_MLIR ON)
tbe_add_executable(tbe-run USES_MLIR tbe-run.cpp PRIVATE TbeDriver TbeExecution)
tbe_add_executable(tbe-layout tbe-layout.cpp PRIVATE TbeTarget)

tbe_add_executable(tbe-lsp-server USES_MLIR tbe-lsp-server.cpp PRIVATE TbeCompiler)

add_library(TbePlugin MODULE Plugin.cpp)
tbe_configure_target(TbePlugin)
tbe_use_mlir(TbePlugin)
target_link_libraries(TbePlugin PRIVATE TbeCompiler)
tbe_install(TbePlugin)

add_custom_target(tbe-tools)
foreach(tool tbe-compile tbe-layout tbe-lsp-server tbe-opt tbe-run tbe-translate)
  add_dependencies(tbe-tools ${tool})
  tbe_install(${tool})
endforeach()
