# Loading the shared MLIR and LLVM takes longer than compiling most models, so a program with the
# property TBE_STATIC_MLIR links their archives. It can then load no MLIR plugin.
option(TBE_LINK_STATIC_MLIR "Link MLIR into tbe-compile, which then starts faster"
  ${PROJECT_IS_TOP_LEVEL})

# The files of these targets and of all that they need. The targets themselves would bring in the
# shared LLVM.
function(tbe_find_archives result)
  set(pending ${ARGN})
  while(NOT pending STREQUAL "")
    list(POP_FRONT pending name)
    if(name MATCHES "^(MLIR|LLVM)." AND NOT name IN_LIST seen)
      list(APPEND seen ${name})
      get_target_property(needed ${name} INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${needed})
      get_target_property(archive ${name} LOCATION)
      if(archive)
        list(APPEND archives ${archive})
      endif()
    endif()
  endwhile()
  set(${result} ${archives} PARENT_SCOPE)
endfunction()

function(tbe_offer_static_mlir)
  set(targets ${LLVM_TARGETS_TO_BUILD})
  list(FILTER targets INCLUDE REGEX "^(AArch64|X86|${LLVM_NATIVE_ARCH})$")
  llvm_map_components_to_libnames(llvm_libraries ${targets} FrontendOpenMP Passes)
  tbe_find_archives(archives MLIRArithDialect MLIRBuiltinToLLVMIRTranslation MLIRFuncDialect
    MLIRArithToLLVM MLIRArithTransforms MLIRDestinationStyleOpInterface MLIRMathDialect
    MLIREmitCDialect MLIRSCFDialect MLIRTargetCpp
    MLIRLLVMToLLVMIRTranslation MLIRParser MLIRTosaDialect MLIRTransforms ${llvm_libraries})
  find_library(TBE_ZLIB_LIBRARY NAMES z libz.so.1 REQUIRED)
  find_library(TBE_ZSTD_LIBRARY NAMES zstd libzstd.so.1 REQUIRED)

  list(JOIN archives , archives)
  add_library(TbeStaticMlir INTERFACE IMPORTED)
  target_link_libraries(TbeStaticMlir INTERFACE
    "$<LINK_GROUP:RESCAN,${archives}>" ${TBE_ZLIB_LIBRARY} ${TBE_ZSTD_LIBRARY})
  target_link_options(TbeStaticMlir INTERFACE -no-pie LINKER:--gc-sections LINKER:--as-needed)
  set(static "$<BOOL:$<TARGET_PROPERTY:TBE_STATIC_MLIR>>")
  set_property(TARGET TbeUpstreamMlir PROPERTY INTERFACE_LINK_LIBRARIES
    "$<IF:${static},TbeStaticMlir,MLIR>" "$<$<NOT:${static}>:LLVM>")
endfunction()

if(TBE_LINK_STATIC_MLIR AND TARGET MLIR AND TARGET LLVM)
  tbe_offer_static_mlir()
endif()
