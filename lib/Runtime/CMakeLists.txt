tbe_add_library(TbeRuntime Acl.cpp BinaryKernel.cpp Launcher.cpp Session.cpp SingleOperator.cpp
  PUBLIC TbeLayout
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
