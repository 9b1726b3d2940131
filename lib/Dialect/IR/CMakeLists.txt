tbe_add_library(TbeDialect USES_MLIR
  Calls.cpp ConvOp.cpp Elements.cpp ElementwiseOps.cpp ElementwiseRewrites.cpp GenericOp.cpp
  ImageOps.cpp LaunchOp.cpp LaunchSyntax.cpp LayoutAttr.cpp TargetLookup.cpp
  MatMulOp.cpp ReductionOps.cpp RegionOps.cpp RowBuilder.cpp ShapeOps.cpp SlicingOps.cpp
  TbeAttributes.cpp TbeDialect.cpp TbeInterfaces.cpp TbeOps.cpp TensorDesc.cpp
  TensorDescBuilder.cpp Tensors.cpp
  PUBLIC TbeTarget)
