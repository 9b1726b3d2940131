# Compiles a model, and links it into TbeTestModels as a user's program would.
function(tbe_add_test_model path)
  cmake_path(GET path STEM name)
  add_custom_command(OUTPUT ${name}/model.o
    COMMAND tbe-compile ${path} -o ${name} ${ARGN} > ${name}.log
    DEPENDS tbe-compile ${path} VERBATIM)
  target_sources(TbeTestModels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}/model.o)
endfunction()

add_library(TbeTestModels STATIC NullDevice.cpp)
tbe_configure_target(TbeTestModels)
target_link_libraries(TbeTestModels PUBLIC TbeRuntime)
target_compile_definitions(TbeTestModels PUBLIC TBE_MODELS="${CMAKE_CURRENT_BINARY_DIR}")
set(wide --soc-version=Ascend910B2)
tbe_add_test_model(${CMAKE_CURRENT_SOURCE_DIR}/Models/narrow.mlir --soc-version=Ascend310P3)
tbe_add_test_model(${CMAKE_CURRENT_SOURCE_DIR}/Models/attributes.mlir ${wide})
tbe_add_test_model(${CMAKE_CURRENT_SOURCE_DIR}/Models/gate.mlir ${wide})
tbe_add_test_model(${CMAKE_CURRENT_SOURCE_DIR}/Models/ragged.mlir --input-shape=x:0~64,4 ${wide})
tbe_add_test_model(${PROJECT_SOURCE_DIR}/docs/examples/small_cnn.mlir ${wide})

tbe_add_executable(tbe-runtime-tests
  CApiTest.cpp FaultTest.cpp KernelJsonTest.cpp OverflowTest.cpp SessionTest.cpp TensorTest.cpp
  PRIVATE TbeTestModels TbeAclnn TbeExecution TbeHostDevice TbeRuntimeC GTest::gmock_main)
add_test(NAME runtime COMMAND tbe-runtime-tests --gtest_brief=1)

tbe_add_executable(tbe-bench-launch ../Benchmark/Launch.cpp PRIVATE TbeTestModels)

# Compiled here too, so that the lints know its flags.
tbe_add_test_model(${PROJECT_SOURCE_DIR}/test/Install/inference/dense.mlir ${wide})
add_library(TbeInferenceExample OBJECT ../Install/inference/main.c)
tbe_configure_target(TbeInferenceExample)
target_include_directories(TbeInferenceExample SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/dense)
add_dependencies(TbeInferenceExample TbeTestModels)
