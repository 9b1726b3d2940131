# The installed package includes this file too.
find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tbe-mlir needs MLIR 22, but MLIR_DIR has ${LLVM_PACKAGE_VERSION}")
endif()

find_package(absl REQUIRED CONFIG)
find_package(hwy REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)

# Found by file: oneDNN's own package insists on OpenCL's headers, and ONNX's on its whole checker.
find_library(TBE_DNNL_LIBRARY dnnl REQUIRED)
find_path(TBE_DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
add_library(TbeDnnl INTERFACE IMPORTED)
target_link_libraries(TbeDnnl INTERFACE ${TBE_DNNL_LIBRARY} gomp)
target_include_directories(TbeDnnl INTERFACE ${TBE_DNNL_INCLUDE_DIR})

find_library(TBE_ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
find_path(TBE_ONNX_INCLUDE_DIR onnx/onnx_pb.h REQUIRED)
add_library(TbeOnnxSchema INTERFACE IMPORTED)
target_link_libraries(TbeOnnxSchema INTERFACE ${TBE_ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_include_directories(TbeOnnxSchema INTERFACE ${TBE_ONNX_INCLUDE_DIR})
target_compile_definitions(TbeOnnxSchema INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)

# Distributions ship MLIR as one shared library, and a build from source as many static ones.
add_library(TbeUpstreamMlir INTERFACE IMPORTED)
target_include_directories(TbeUpstreamMlir INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
if(TARGET MLIR AND TARGET LLVM)
  target_link_libraries(TbeUpstreamMlir INTERFACE MLIR LLVM)
else()
  llvm_map_components_to_libnames(llvm_libraries OrcJIT ${LLVM_TARGETS_TO_BUILD})
  target_link_libraries(TbeUpstreamMlir INTERFACE
    MLIRArithDialect MLIRArithToLLVM MLIRBuiltinToLLVMIRTranslation MLIRFuncDialect
    MLIRArithTransforms MLIRDestinationStyleOpInterface MLIRMathDialect MLIRTosaDialect
    MLIREmitCDialect MLIRSCFDialect MLIRTargetCpp
    MLIRLLVMToLLVMIRTranslation MLIRLspServerLib MLIROptLib MLIRTransforms MLIRTranslateLib
    ${llvm_libraries})
endif()
