include_directories(${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})

add_custom_target(TbeIncGen)

# tbe_tablegen(<file.td> <output> <generator> [<output> <generator>]...), with paths from here.
function(tbe_tablegen source)
  set(LLVM_TARGET_DEFINITIONS ${source})
  while(ARGN)
    list(POP_FRONT ARGN output generator)
    get_filename_component(folder ${CMAKE_CURRENT_BINARY_DIR}/${output} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    separate_arguments(generator)
    mlir_tablegen(${output} ${generator})
  endwhile()
  string(MAKE_C_IDENTIFIER TbeIncGen_${source} target)
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(TbeIncGen ${target})
endfunction()

tbe_tablegen(Dialect/IR/TbeAttributes.td
  Dialect/IR/TbeDialect.h.inc -gen-dialect-decls
  Dialect/IR/TbeDialect.cpp.inc -gen-dialect-defs
  Dialect/IR/TbeEnums.h.inc -gen-enum-decls
  Dialect/IR/TbeEnums.cpp.inc -gen-enum-defs
  Dialect/IR/TbeTypes.h.inc "-gen-typedef-decls -typedefs-dialect=tbe"
  Dialect/IR/TbeTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=tbe"
  Dialect/IR/TbeAttributes.h.inc "-gen-attrdef-decls -attrdefs-dialect=tbe"
  Dialect/IR/TbeAttributes.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=tbe")
tbe_tablegen(Dialect/IR/TbeInterfaces.td
  Dialect/IR/TbeInterfaces.h.inc -gen-op-interface-decls
  Dialect/IR/TbeInterfaces.cpp.inc -gen-op-interface-defs)
tbe_tablegen(Dialect/IR/TbeOps.td
  Dialect/IR/TbeOps.h.inc -gen-op-decls
  Dialect/IR/TbeOps.cpp.inc -gen-op-defs
  Dialect/IR/dialect.md "-gen-dialect-doc -dialect=tbe")
tbe_tablegen(Transforms/Passes.td
  Transforms/Passes.h.inc "-gen-pass-decls -name=Transforms"
  Transforms/passes.md -gen-pass-doc)
tbe_tablegen(Conversion/Passes.td
  Conversion/Passes.h.inc "-gen-pass-decls -name=Conversion"
  Conversion/passes.md -gen-pass-doc)
# A private dialect.
tbe_tablegen(../../lib/Conversion/AscendC/AscendCOps.td
  Conversion/AscendC/Dialect.h.inc -gen-dialect-decls
  Conversion/AscendC/Dialect.cpp.inc -gen-dialect-defs
  Conversion/AscendC/Enums.h.inc -gen-enum-decls
  Conversion/AscendC/Enums.cpp.inc -gen-enum-defs
  Conversion/AscendC/Types.h.inc "-gen-typedef-decls -typedefs-dialect=ascendc"
  Conversion/AscendC/Types.cpp.inc "-gen-typedef-defs -typedefs-dialect=ascendc"
  Conversion/AscendC/Ops.h.inc -gen-op-decls
  Conversion/AscendC/Ops.cpp.inc -gen-op-defs
  Conversion/AscendC/dialect.md "-gen-dialect-doc -dialect=ascendc")

set(reference ${PROJECT_SOURCE_DIR}/docs/reference)
add_custom_target(tbe-docs
  COMMAND ${CMAKE_COMMAND} -E copy Dialect/IR/dialect.md ${reference}/dialect.md
  COMMAND ${CMAKE_COMMAND} -E copy Conversion/AscendC/dialect.md ${reference}/ascendc.md
  COMMAND ${CMAKE_COMMAND} -E copy Transforms/passes.md ${reference}/passes.md
  COMMAND ${CMAKE_COMMAND} -E copy Conversion/passes.md ${reference}/conversions.md
  COMMAND tbe-translate --list-onnx-operators > ${reference}/onnx-operators.md)
add_dependencies(tbe-docs TbeIncGen)
