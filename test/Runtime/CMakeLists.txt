# Compiles a model, and links it into TbeTestModels as a user's program would.
function(tbe_add_test_model name path)
  add_custom_command(OUTPUT ${name}/model.o
    COMMAND tbe-compile ${path} -o ${name} --model-name=${name} ${ARGN} > ${name}.log
    DEPENDS tbe-compile ${path} VERBATIM)
  target_sources(TbeTestModels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}/model.o)
endfunction()

add_library(TbeTestModels STATIC NullDevice.cpp)
tbe_configure_target(TbeTestModels)
target_link_libraries(TbeTestModels PUBLIC TbeRuntime)
target_compile_definitions(TbeTestModels PUBLIC TBE_MODELS="${CMAKE_CURRENT_BINARY_DIR}")
set(models ${CMAKE_CURRENT_SOURCE_DIR}/Models)
set(cnn ${PROJECT_SOURCE_DIR}/docs/examples/small_cnn.mlir)
set(ge --soc-version=Ascend910B2 --backend=ge)
set(aclnn --soc-version=Ascend910B2 --backend=aclnn)
tbe_add_test_model(narrow ${models}/narrow.mlir --soc-version=Ascend310P3 --backend=ge)
tbe_add_test_model(powers ${models}/powers.mlir --soc-version=Ascend310P3 --backend=ge)
tbe_add_test_model(attributes ${models}/attributes.mlir ${ge})
tbe_add_test_model(gate ${models}/gate.mlir ${ge})
tbe_add_test_model(ragged ${models}/ragged.mlir --input-shape=x:0~64,4 ${ge})
tbe_add_test_model(small_cnn ${cnn} ${ge})
tbe_add_test_model(nn_gate ${models}/gate.mlir ${aclnn})
tbe_add_test_model(nn_ragged ${models}/ragged.mlir --input-shape=x:0~64,4 ${aclnn})
tbe_add_test_model(nn_cnn ${cnn} ${aclnn})
tbe_add_test_model(notebook ${models}/notebook.mlir --soc-version=Ascend910B2)
tbe_add_test_model(tally ${models}/tally.mlir --soc-version=Ascend910B2 --kv-cache=4)

tbe_add_executable(tbe-runtime-tests
  AclnnTest.cpp CApiTest.cpp FaultTest.cpp KernelJsonTest.cpp OverflowTest.cpp ProgramTest.cpp
  ReplayTest.cpp SessionTest.cpp StateTest.cpp TensorTest.cpp
  PRIVATE TbeTestModels TbeAclnn TbeExecution TbeHostDevice TbeRuntimeC GTest::gmock_main)
# Optimising them would take far longer than they run.
target_compile_options(tbe-runtime-tests PRIVATE -O0)
add_test(NAME runtime COMMAND tbe-runtime-tests --gtest_brief=1)

tbe_add_executable(tbe-bench-launch ../Benchmark/Launch.cpp PRIVATE TbeTestModels)

# Compiled here too, so that the lints know its flags.
tbe_add_test_model(dense ${PROJECT_SOURCE_DIR}/test/Install/inference/dense.mlir ${ge})
add_library(TbeInferenceExample OBJECT ../Install/inference/main.c)
tbe_configure_target(TbeInferenceExample)
target_include_directories(TbeInferenceExample SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/dense)
add_dependencies(TbeInferenceExample TbeTestModels)

# It calls functions with CANN's names for the opaque types, as users do, and ours have others.
set_source_files_properties(AclnnTest.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
