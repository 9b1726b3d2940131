tbe_add_library(TbeTarget
  BuiltinOpStore.cpp CannInstall.cpp Chip.cpp ConfigFile.cpp FusionRules.cpp OpStore.cpp Target.cpp
  VectorUnit.cpp
  PUBLIC TbeLayout
  PRIVATE nlohmann_json::nlohmann_json)
