tbe_add_library(TbeTarget
  BuiltinOpStore.cpp CannInstall.cpp Chip.cpp ConfigFile.cpp FusionRules.cpp OpStore.cpp
  Profile.cpp ProfileRow.cpp Table.cpp Target.cpp TimeFigures.cpp TimeFit.cpp TimeModel.cpp
  VectorUnit.cpp Work.cpp
  PUBLIC TbeLayout
  PRIVATE absl::str_format nlohmann_json::nlohmann_json)

foreach(family 310b 310p 910 910b)
  set(figures ${CMAKE_CURRENT_SOURCE_DIR}/Times/ascend${family}.ini)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${figures})
  file(READ ${figures} text)
  file(CONFIGURE OUTPUT Times/ascend${family}.inc CONTENT "R\"(${text})\"")
endforeach()
set_source_files_properties(TimeFigures.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
