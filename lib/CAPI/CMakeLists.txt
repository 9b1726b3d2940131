tbe_add_library(TbeRuntimeC SHARED Generator.cpp Handles.cpp Session.cpp Tensor.cpp PRIVATE TbeRuntime)
tbe_add_library(TbeCompilerC SHARED Compiler.cpp PRIVATE TbeCompiler)
tbe_precompile_mlir(TbeCompilerC)

# Only C symbols are visible, so they go with any C++ ABI.
foreach(library TbeRuntimeC TbeCompilerC)
  target_link_options(${library} PRIVATE LINKER:--no-undefined LINKER:--as-needed
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
endforeach()
