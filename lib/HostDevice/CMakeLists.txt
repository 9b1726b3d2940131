tbe_add_library(TbeHostDevice SHARED
  Aclnn/Api.cpp Aclnn/Functions.cpp Aclnn/Layers.cpp Aclnn/Lowering.cpp Aclnn/Operators.cpp
  Aclnn/Products.cpp Aclnn/Tensors.cpp BinaryApi.cpp CaptureApi.cpp
  Device.cpp Faults.cpp FusedKernel.cpp InstalledKernels.cpp OpJson.cpp
  OperatorApi.cpp OverflowApi.cpp Padding.cpp Refusals.cpp Rewrites.cpp RuntimeApi.cpp
  Saturation.cpp AscendC/Copies.cpp AscendC/GlobalMemory.cpp AscendC/Pipes.cpp AscendC/Queues.cpp
  AscendC/SourceKernel.cpp AscendC/VectorCalls.cpp
  PRIVATE TbeKernels TbeTarget nlohmann_json::nlohmann_json)
# Only the C functions are visible, as in the library that this one stands in for.
set_target_properties(TbeHostDevice PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_options(TbeHostDevice PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
