add_library(TbeDriver STATIC Driver.cpp Flags.cpp Outputs.cpp)
tbe_configure_target(TbeDriver)
tbe_use_mlir(TbeDriver)
target_link_libraries(TbeDriver PUBLIC TbeCompiler)

tbe_add_executable(tbe-opt USES_MLIR tbe-opt.cpp PRIVATE TbeDriver)
tbe_add_executable(tbe-translate USES_MLIR tbe-translate.cpp PRIVATE TbeDriver)
tbe_add_executable(tbe-compile USES_MLIR tbe-compile.cpp PRIVATE TbeDriver)
set_target_properties(tbe-compile PROPERTIES TBE_STATIC_MLIR ON)
tbe_add_executable(tbe-run USES_MLIR Comparison.cpp Dumps.cpp Generation.cpp tbe-run.cpp
  PRIVATE TbeDriver TbeExecution)
tbe_add_executable(tbe-layout tbe-layout.cpp PRIVATE TbeTarget)
tbe_add_executable(tbe-fit-times tbe-fit-times.cpp PRIVATE TbeTarget absl::str_format)

tbe_add_executable(tbe-lsp-server USES_MLIR tbe-lsp-server.cpp PRIVATE TbeCompiler)

# tbe-run keeps the C library's allocator, since it may load CANN.
find_package(mimalloc QUIET CONFIG)
if(mimalloc_FOUND)
  add_library(TbeAllocator OBJECT Allocator.cpp)
  target_include_directories(TbeAllocator SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(TbeAllocator PUBLIC mimalloc)
  target_link_libraries(tbe-compile PRIVATE TbeAllocator)
  target_link_libraries(tbe-opt PRIVATE TbeAllocator)
endif()

add_library(TbePlugin MODULE Plugin.cpp)
tbe_configure_target(TbePlugin)
tbe_use_mlir(TbePlugin)
target_link_libraries(TbePlugin PRIVATE TbeCompiler)
tbe_install(TbePlugin)

add_custom_target(tbe-tools)
foreach(tool tbe-compile tbe-fit-times tbe-layout tbe-lsp-server tbe-opt tbe-run tbe-translate)
  add_dependencies(tbe-tools ${tool})
  tbe_install(${tool})
endforeach()
foreach(target TbeDriver TbePlugin)
  target_compile_definitions(${target} PRIVATE TBE_VERSION="${PROJECT_VERSION}")
endforeach()

# It runs in the Python of CANN's op compiler.
configure_file(build_kernels.py ${PROJECT_BINARY_DIR}/bin/tbe-build-kernels COPYONLY)
install(PROGRAMS build_kernels.py DESTINATION bin RENAME tbe-build-kernels)
