find_package(GTest REQUIRED CONFIG)
find_program(TBE_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
set(TBE_TEST_PYTHON python3 CACHE STRING "A Python that has test/requirements.txt")

tbe_add_executable(tbe-unit-tests
  Unit/CastTest.cpp Unit/GoldenTest.cpp Unit/HostDeviceTest.cpp Unit/KernelsTest.cpp
  Unit/KernelValuesTest.cpp Unit/LayoutTest.cpp Unit/NamesTest.cpp Unit/TargetTest.cpp
  Unit/StridedCopyTest.cpp Unit/ThreadsTest.cpp
  PRIVATE TbeHostDevice TbeKernels TbeRuntime TbeTarget GTest::gmock_main hwy::hwy)
target_compile_definitions(tbe-unit-tests PRIVATE TBE_HOST_DEVICE="$<TARGET_FILE:TbeHostDevice>")

tbe_add_executable(tbe-mlir-unit-tests USES_MLIR
  Unit/ConcurrencyTest.cpp
  Unit/ConcurrentCompileTest.cpp Unit/DescRoundTripTest.cpp Unit/FormatPlanTest.cpp
  Unit/GraphTest.cpp Unit/ScalarBodyTest.cpp Unit/SizeTest.cpp Unit/SolverTest.cpp
  Unit/TensorDescTest.cpp
  PRIVATE TbeCompiler TbeExecution GTest::gmock_main)
tbe_add_executable(tbe-c-api-tests Unit/CompilerCApiTest.cpp
  PRIVATE TbeCompilerC GTest::gmock_main nlohmann_json::nlohmann_json)
target_compile_definitions(tbe-c-api-tests PRIVATE
  TBE_EXAMPLES="${PROJECT_SOURCE_DIR}/docs/examples"
  TBE_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/Compatibility/version1/ranges/source.onnx")
tbe_add_executable(tbe-dump-format-problem USES_MLIR Benchmark/DumpFormatProblem.cpp
  PRIVATE TbeCompiler)
tbe_add_executable(tbe-bench-pack Benchmark/Packing.cpp
  PRIVATE TbeLayout TbeDnnl nlohmann_json::nlohmann_json)
tbe_add_executable(tbe-bench-run USES_MLIR Benchmark/Running.cpp PRIVATE TbeExecution)
add_custom_target(tbe-benchmarks)
add_dependencies(tbe-benchmarks tbe-tools tbe-bench-launch tbe-bench-pack tbe-bench-run)

add_subdirectory(Runtime)

add_test(NAME unit COMMAND tbe-unit-tests --gtest_brief=1)
add_test(NAME mlir-unit COMMAND tbe-mlir-unit-tests --gtest_brief=1)
add_test(NAME lit COMMAND ${TBE_LIT} --succinct --verbose --no-progress-bar ${CMAKE_CURRENT_SOURCE_DIR}
  --param build=${PROJECT_BINARY_DIR} --param llvm_tools=${LLVM_TOOLS_BINARY_DIR})
add_test(NAME numeric COMMAND ${TBE_TEST_PYTHON} -m pytest --numprocesses=auto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(numeric PROPERTIES
  ENVIRONMENT "TBE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};CC=${CMAKE_C_COMPILER};TBE_LLVM_TOOLS=${LLVM_TOOLS_BINARY_DIR}")
add_test(NAME c-api COMMAND tbe-c-api-tests --gtest_brief=1)
add_test(NAME docs COMMAND ${TBE_TEST_PYTHON} -m pytest test/Docs
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(docs PROPERTIES ENVIRONMENT TBE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(TBE_BUILD_PYTHON)
  add_test(NAME python COMMAND ${TBE_TEST_PYTHON} -m pytest test/Python
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/Install/check.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES
  ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
# Compiled here too, so that the lints know its flags.
add_library(TbeGraphCompilerExample OBJECT
  Install/graph-compiler/main.cpp Install/toy-backend/main.cpp)
tbe_configure_target(TbeGraphCompilerExample)
tbe_use_mlir(TbeGraphCompilerExample)

add_subdirectory(Fuzz)

# tools/lint.py builds it, since nothing else needs clang's headers.
add_library(TbeTidyPlugin MODULE EXCLUDE_FROM_ALL Lint/OwnCode.cpp)
tbe_configure_target(TbeTidyPlugin)
target_include_directories(TbeTidyPlugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
