# What find_package(TbeMlir) finds, and the archives that CPack makes of it.
include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tbe ${PROJECT_BINARY_DIR}/include/tbe
  DESTINATION include
  FILES_MATCHING PATTERN *.h PATTERN *.def PATTERN *.td PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE
  PATTERN AscendC EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/tbe-mlir)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/tbe-mlir)

set(package lib/cmake/TbeMlir)
foreach(group Linked Static)
  install(EXPORT TbeMlir${group} NAMESPACE TbeMlir:: DESTINATION ${package})
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/TbeMlirConfig.cmake.in TbeMlirConfig.cmake @ONLY)
write_basic_package_version_file(TbeMlirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TbeMlirConfig.cmake
  ${PROJECT_BINARY_DIR}/TbeMlirConfigVersion.cmake ${CMAKE_CURRENT_LIST_DIR}/TbeDependencies.cmake
  DESTINATION ${package})

set(CPACK_PACKAGE_NAME tbe-mlir)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
