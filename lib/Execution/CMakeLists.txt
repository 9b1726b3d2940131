tbe_add_library(TbeExecution CompiledModel.cpp
  PUBLIC TbeRuntime
  PRIVATE TbeUpstreamMlir)
# The host device is loaded at run time, from the run path of the program.
add_dependencies(TbeExecution TbeHostDevice)
target_compile_definitions(TbeExecution PRIVATE TBE_HOST_DEVICE="$<TARGET_FILE_NAME:TbeHostDevice>")
target_link_options(TbeExecution INTERFACE
  "$<INSTALL_INTERFACE:LINKER:-rpath,$<TARGET_FILE_DIR:TbeMlir::HostDevice>>")
