set(model ${PROJECT_SOURCE_DIR}/lib/HostDevice/AscendC)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${model}/Instructions.h ${model}/kernel_operator.h)
file(READ ${model}/Instructions.h instructions)
file(READ ${model}/kernel_operator.h api)
file(CONFIGURE OUTPUT ModelText.cpp @ONLY CONTENT [[
#include "Execution/SourceKernels.h"
const char tbe::kModelInstructions[] = R"text(@instructions@)text";
const char tbe::kModelApi[] = R"text(@api@)text";
]])

tbe_add_library(TbeExecution CompiledModel.cpp SourceKernels.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/ModelText.cpp
  PUBLIC TbeRuntime
  PRIVATE TbeUpstreamMlir)
# The host device is loaded at run time, from the run path of the program.
add_dependencies(TbeExecution TbeHostDevice)
target_compile_definitions(TbeExecution PRIVATE TBE_HOST_DEVICE="$<TARGET_FILE_NAME:TbeHostDevice>")
target_link_options(TbeExecution INTERFACE
  "$<INSTALL_INTERFACE:LINKER:-rpath,$<TARGET_FILE_DIR:TbeMlir::HostDevice>>")
