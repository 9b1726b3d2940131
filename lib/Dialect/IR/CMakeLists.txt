tbe_add_library(TbeDialect USES_MLIR
  Bytecode.cpp Calls.cpp ConvOp.cpp CustomOperator.cpp Elements.cpp ElementwiseKinds.cpp
  ElementwiseNumerics.cpp ElementwiseOps.cpp ElementwiseRewrites.cpp Expr.cpp GenericOp.cpp
  ImageOps.cpp IndexOps.cpp KeptConditions.cpp LaunchOp.cpp LaunchSyntax.cpp LayoutAttr.cpp
  Limits.cpp MatMulOp.cpp NormOp.cpp Numerics.cpp QuantOps.cpp ReductionOps.cpp RegionOps.cpp
  ScalarBodies.cpp ScanOps.cpp ShapeOps.cpp ShapeRules.cpp Size.cpp SizeBounds.cpp SizesAttr.cpp
  SlicingOps.cpp TargetLookup.cpp TbeAttributes.cpp TbeDialect.cpp TbeInterfaces.cpp TbeOps.cpp
  TensorDesc.cpp TensorDescBuilder.cpp Tensors.cpp TransformerOps.cpp UnderflowChecks.cpp
  Decompositions/Arithmetic.cpp Decompositions/Images.cpp Decompositions/Layers.cpp
  Decompositions/Movement.cpp
  PUBLIC TbeTarget)

# An attribute is made first and verified after, so that bad input gets a located error. With
# assertions, `get` would abort instead.
set_source_files_properties(TbeAttributes.cpp PROPERTIES
  COMPILE_DEFINITIONS NDEBUG SKIP_PRECOMPILE_HEADERS ON)
