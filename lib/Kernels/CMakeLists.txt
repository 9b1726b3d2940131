tbe_add_library(TbeKernels
  Attention.cpp Conversion.cpp Convolution.cpp Cube.cpp Detection.cpp Elementwise.cpp Gemm.cpp Image.cpp
  Indexing.cpp Kernel.cpp MatMul.cpp Movement.cpp Normalization.cpp Operands.cpp Ordering.cpp
  Quantization.cpp Random.cpp Reduction.cpp ThinProduct.cpp Transformers.cpp
  PUBLIC TbeLayout
  PRIVATE TbeDnnl)
