cmake_minimum_required(VERSION 3.25)
project(TbeMlir VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The build tree has the layout of an install, and both can be moved.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_RPATH $ORIGIN/../lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

option(TBE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TBE_BUILD_PYTHON "Build the Python package; Python_EXECUTABLE must have nanobind" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(TbeDependencies)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(TbeStaticMlir)
include(TbeTargets)

add_subdirectory(include/tbe)
add_subdirectory(lib)
add_subdirectory(tools)
include(TbePackage)

if(TBE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
