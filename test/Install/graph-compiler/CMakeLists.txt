cmake_minimum_required(VERSION 3.25)
project(GraphCompiler LANGUAGES CXX)

find_package(TbeMlir REQUIRED)

add_executable(graph-compiler main.cpp)
target_link_libraries(graph-compiler TbeMlir::Compiler TbeMlir::Execution TbeMlir::HostDevice)

enable_testing()
add_test(NAME numbers COMMAND graph-compiler compiled)
