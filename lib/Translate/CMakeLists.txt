tbe_add_library(TbeTranslate USES_MLIR
  Mlir.cpp Bytecode/Contents.cpp Bytecode/Structure.cpp Bytecode/Tables.cpp
  Json/Attributes.cpp Json/DescFields.cpp Json/Fields.cpp Json/FixPipe.cpp Json/ReducedAxes.cpp Json/LaunchAssembler.cpp
  Json/OpJsonExport.cpp Json/OpJsonImport.cpp Json/Python.cpp Json/SingleOp.cpp
  Onnx/Attention.cpp Onnx/Broadcasting.cpp Onnx/Graph.cpp Onnx/Import.cpp
  Onnx/ControlFlow.cpp Onnx/ConvOps.cpp Onnx/LossOps.cpp Onnx/PoolOps.cpp Onnx/Recurrent.cpp
  Onnx/HostSteps.cpp Onnx/Random.cpp Onnx/Selections.cpp Onnx/Sequences.cpp Onnx/Sampling.cpp Onnx/Signal.cpp Onnx/Window.cpp
  Onnx/IndexOps.cpp Onnx/MathOps.cpp Onnx/MatrixOps.cpp Onnx/ModelFile.cpp Onnx/Node.cpp Onnx/NormOps.cpp
  Onnx/QuantOps.cpp Onnx/ReduceOps.cpp Onnx/ReplacedDims.cpp Onnx/Resize.cpp
  Onnx/ShapeOps.cpp Onnx/Tensor.cpp
  Tosa/Arithmetic.cpp Tosa/Conversion.cpp Tosa/Idioms.cpp Tosa/Movement.cpp Tosa/Windows.cpp
  PUBLIC TbeTransforms
  PRIVATE TbeOnnxSchema)
