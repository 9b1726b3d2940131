tbe_add_library(TbeRuntime
  Acl.cpp AclnnArguments.cpp AclnnCall.cpp BinaryKernel.cpp Device.cpp Digest.cpp
  Generator.cpp KernelFacts.cpp LaunchResults.cpp Launcher.cpp Manifest.cpp OverflowCheck.cpp
  Program.cpp Replays.cpp Routes.cpp Session.cpp SessionLifetime.cpp SessionRuns.cpp
  Signature.cpp SingleOperator.cpp Tensor.cpp TensorBuilder.cpp
  UnderflowCheck.cpp Weights.cpp
  PUBLIC TbeLayout
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
find_path(TBE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(TbeRuntime SYSTEM PRIVATE ${TBE_XXHASH_INCLUDE_DIR})

# Apart, since a program that uses it must link CANN's libnnopbase.
tbe_add_library(TbeAclnn Aclnn.cpp PUBLIC TbeRuntime)
