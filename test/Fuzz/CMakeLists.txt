add_library(TbeFuzzChecks OBJECT Checks.cpp)
add_library(TbeFuzzReaders OBJECT Main.cpp Mutators.cpp Readers.cpp)
foreach(target TbeFuzzChecks TbeFuzzReaders)
  tbe_configure_target(${target})
  tbe_use_mlir(${target})
  target_link_libraries(${target} PUBLIC TbeCompiler)
endforeach()
target_link_libraries(TbeFuzzReaders PUBLIC TbeExecution protobuf::libprotobuf)

tbe_add_executable(tbe-pass-order-tests USES_MLIR PassOrderTest.cpp
  PRIVATE TbeFuzzChecks GTest::gtest_main)
add_test(NAME pass-order COMMAND tbe-pass-order-tests --gtest_brief=1
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# It needs clang's runtime, and has coverage to guide it only in the sanitize preset.
add_executable(tbe-fuzz EXCLUDE_FROM_ALL)
target_link_libraries(tbe-fuzz PRIVATE TbeFuzzChecks TbeFuzzReaders)
target_link_options(tbe-fuzz PRIVATE -fsanitize=fuzzer)
