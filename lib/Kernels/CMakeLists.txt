tbe_add_library(TbeKernels
  Conversion.cpp Cube.cpp Elementwise.cpp Image.cpp Kernel.cpp Movement.cpp Operands.cpp
  Reduction.cpp
  PUBLIC TbeLayout
  PRIVATE TbeDnnl)
