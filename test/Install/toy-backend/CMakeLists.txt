cmake_minimum_required(VERSION 3.25)
project(ToyBackend LANGUAGES CXX)

find_package(TbeMlir REQUIRED)

add_executable(toy-backend main.cpp)
target_link_libraries(toy-backend TbeMlir::Compiler TbeMlir::Execution)

enable_testing()
add_test(NAME numbers COMMAND toy-backend)
