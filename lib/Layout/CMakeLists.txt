tbe_add_library(TbeLayout
  BlockCopy.cpp Cast.cpp DataType.cpp Format.cpp Geometry.cpp Layout.cpp Npy.cpp Pack.cpp
  Parallel.cpp Recipe.cpp ScaledRows.cpp Shape.cpp StridedCopy.cpp Summary.cpp ThreadPool.cpp
  PUBLIC absl::inlined_vector absl::span absl::statusor absl::strings
  PRIVATE TbeFiles hwy::hwy Threads::Threads)
# Highway includes a source file again for each instruction set.
target_include_directories(TbeLayout PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
