tbe_add_library(TbeKernels
  Conversion.cpp Convolution.cpp Cube.cpp Elementwise.cpp Gemm.cpp Image.cpp Indexing.cpp
  Kernel.cpp MatMul.cpp Movement.cpp Normalization.cpp Operands.cpp Ordering.cpp Quantization.cpp
  Reduction.cpp
  PUBLIC TbeLayout
  PRIVATE TbeDnnl)
