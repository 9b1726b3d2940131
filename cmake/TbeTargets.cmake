# Generated code is a system header, so that warnings and lints are about what people wrote.
function(tbe_configure_target name)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
endfunction()

# Parsing MLIR's headers is most of the time to compile a file, so targets share them precompiled.
add_library(TbePrecompiled STATIC EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/Precompiled.cpp)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
tbe_configure_target(TbePrecompiled)
target_link_libraries(TbePrecompiled PRIVATE TbeUpstreamMlir absl::statusor)
target_precompile_headers(TbePrecompiled PRIVATE
  <absl/container/inlined_vector.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>
  <mlir/Bytecode/BytecodeOpInterface.h> <mlir/Dialect/Func/IR/FuncOps.h> <mlir/IR/BuiltinOps.h>
  <mlir/IR/DialectImplementation.h> <mlir/IR/PatternMatch.h> <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>)

function(tbe_precompile_mlir name)
  target_precompile_headers(${name} REUSE_FROM TbePrecompiled)
  # Executables too are compiled with -fPIC, as the precompiled header was.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  add_dependencies(${name} TbeIncGen)
endfunction()

function(tbe_use_mlir name)
  target_link_libraries(${name} PUBLIC TbeUpstreamMlir)
  tbe_precompile_mlir(${name})
endfunction()

# Exports TbeFoo as TbeMlir::Foo. What is linked already needs none of our dependencies' packages,
# so it is exported apart from the static libraries.
function(tbe_install name)
  string(REGEX REPLACE ^Tbe "" exported ${name})
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${exported})
  get_target_property(type ${name} TYPE)
  set(group Linked)
  if(type STREQUAL STATIC_LIBRARY)
    set(group Static)
    target_compile_features(${name} PUBLIC cxx_std_20)
  endif()
  install(TARGETS ${name} EXPORT TbeMlir${group}
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib
    INCLUDES DESTINATION include)
endfunction()

# tbe_add_library(<name> [SHARED] [USES_MLIR] <sources>... [PUBLIC <libs>...] [PRIVATE <libs>...])
function(tbe_add_library name)
  cmake_parse_arguments(ARG "SHARED;USES_MLIR" "" "PUBLIC;PRIVATE" ${ARGN})
  if(ARG_SHARED)
    add_library(${name} SHARED ${ARG_UNPARSED_ARGUMENTS})
  else()
    add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  endif()
  tbe_configure_target(${name})
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  tbe_install(${name})
  if(ARG_USES_MLIR)
    tbe_use_mlir(${name})
  endif()
endfunction()

# tbe_add_executable(<name> [USES_MLIR] <sources>... [PRIVATE <libs>...])
function(tbe_add_executable name)
  cmake_parse_arguments(ARG "USES_MLIR" "" "PRIVATE" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  tbe_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${ARG_PRIVATE})
  if(ARG_USES_MLIR)
    tbe_use_mlir(${name})
  endif()
endfunction()
