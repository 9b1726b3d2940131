find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

nanobind_add_module(TbePython NB_SUPPRESS_WARNINGS
  Descriptors.cpp Layouts.cpp Models.cpp Module.cpp Tensors.cpp)
tbe_configure_target(TbePython)
target_link_libraries(TbePython PRIVATE TbeCompiler TbeExecution)
target_compile_definitions(TbePython PRIVATE TBE_VERSION="${PROJECT_VERSION}")
target_link_options(TbePython PRIVATE LINKER:--exclude-libs,ALL)

# With build/python on PYTHONPATH, the package works from the build tree.
set(package ${PROJECT_BINARY_DIR}/python/tbe_mlir)
set_target_properties(TbePython PROPERTIES OUTPUT_NAME _tbe LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_RPATH $ORIGIN/../../lib INSTALL_RPATH $ORIGIN)
file(GLOB sources CONFIGURE_DEPENDS tbe_mlir/*.py tbe_mlir/*.pyi tbe_mlir/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  configure_file(${source} ${package}/${name} COPYONLY)
endforeach()

install(TARGETS TbePython TbeHostDevice LIBRARY DESTINATION tbe_mlir
  COMPONENT python EXCLUDE_FROM_ALL)
