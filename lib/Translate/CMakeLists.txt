tbe_add_library(TbeTranslate USES_MLIR
  Json/Attributes.cpp Json/DescFields.cpp Json/Fields.cpp Json/LaunchAssembler.cpp
  Json/OpJsonExport.cpp Json/OpJsonImport.cpp Json/Python.cpp Json/SingleOp.cpp
  Onnx/ImageOps.cpp Onnx/Import.cpp Onnx/MathOps.cpp Onnx/Node.cpp Onnx/Resize.cpp
  Onnx/ShapeOps.cpp Onnx/Tensor.cpp
  PUBLIC TbeTransforms
  PRIVATE TbeOnnxSchema)
