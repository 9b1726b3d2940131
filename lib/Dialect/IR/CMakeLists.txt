tbe_add_library(TbeDialect USES_MLIR
  Bytecode.cpp Calls.cpp ConvOp.cpp CustomOperator.cpp
  Elements.cpp ElementwiseKinds.cpp ElementwiseNumerics.cpp ElementwiseOps.cpp
  ElementwiseRewrites.cpp
  GenericOp.cpp ImageOps.cpp IndexOps.cpp LaunchOp.cpp LaunchSyntax.cpp LayoutAttr.cpp
  KeptConditions.cpp Limits.cpp MatMulOp.cpp Numerics.cpp
  NormOp.cpp QuantOps.cpp ReductionOps.cpp RegionOps.cpp RowBuilder.cpp ScanOps.cpp ShapeOps.cpp
  ShapeRules.cpp Size.cpp SizeBounds.cpp SizesAttr.cpp SlicingOps.cpp TargetLookup.cpp
  TbeAttributes.cpp TbeDialect.cpp TbeInterfaces.cpp TbeOps.cpp TensorDesc.cpp
  TensorDescBuilder.cpp Tensors.cpp UnderflowChecks.cpp
  PUBLIC TbeTarget)

# An attribute is made first and verified after, so that bad input gets a located error. With
# assertions, `get` would abort instead.
set_source_files_properties(TbeAttributes.cpp PROPERTIES
  COMPILE_DEFINITIONS NDEBUG SKIP_PRECOMPILE_HEADERS ON)
