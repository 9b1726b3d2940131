tbe_add_library(TbeBackend USES_MLIR
  Backends.cpp Rows.cpp RowWork.cpp Aclnn/AclnnBackend.cpp Aclnn/Calls.cpp Aclnn/Functions.cpp
  Aclnn/Selection.cpp Ge/Elementwise.cpp Ge/GeBackend.cpp Ge/Generic.cpp Ge/Images.cpp
  Ge/Indexing.cpp Ge/MemberLimits.cpp Ge/Products.cpp Ge/Quantization.cpp Ge/Reductions.cpp
  Ge/RowBuilder.cpp Ge/Shapes.cpp Ge/Slicing.cpp Ge/Transformers.cpp
  AscendC/Addressing.cpp AscendC/Arithmetic.cpp AscendC/Domain.cpp AscendC/Formula.cpp
  AscendC/Group.cpp AscendC/KernelPlan.cpp AscendC/Stores.cpp AscendC/TileSizes.cpp
  AscendC/Tiling.cpp AscendC/Transfers.cpp AscendC/Unfolding.cpp
  PUBLIC TbeDialect)
