cmake_minimum_required(VERSION 3.25)
project(Inference LANGUAGES C)
find_package(TbeMlir REQUIRED)

set(SOC_VERSION Ascend310P3 CACHE STRING "The chip to compile for")
set(CANN "" CACHE PATH "CANN's toolkit folder. If empty, the host device is used")

add_custom_command(OUTPUT dense/model.o dense/model.h
  COMMAND TbeMlir::tbe-compile ${PROJECT_SOURCE_DIR}/dense.mlir -o dense --soc-version=${SOC_VERSION}
  DEPENDS dense.mlir VERBATIM)
add_executable(inference main.c dense/model.o dense/model.h)
target_include_directories(inference PRIVATE ${PROJECT_BINARY_DIR}/dense)
target_link_libraries(inference PRIVATE TbeMlir::RuntimeC)
if(CANN)
  target_link_directories(inference PRIVATE ${CANN}/lib64)
  target_link_libraries(inference PRIVATE ascendcl acl_op_compiler)
else()
  target_link_libraries(inference PRIVATE TbeMlir::HostDevice)
endif()

enable_testing()
add_test(NAME numbers COMMAND inference dense/weights.bin dense/kernel_meta)
add_test(NAME no-llvm COMMAND ldd $<TARGET_FILE:inference>)
set_tests_properties(no-llvm PROPERTIES FAIL_REGULAR_EXPRESSION "libLLVM|libMLIR")
