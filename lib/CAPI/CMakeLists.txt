tbe_add_library(TbeRuntimeC SHARED Handles.cpp Session.cpp Tensor.cpp PRIVATE TbeRuntime)
# Only C symbols are visible, so it goes with any C++ ABI.
target_link_options(TbeRuntimeC PRIVATE LINKER:--no-undefined LINKER:--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
