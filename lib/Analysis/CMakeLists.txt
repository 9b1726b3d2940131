tbe_add_library(TbeAnalysis USES_MLIR
  ArenaPacking.cpp Baselines.cpp Conversions.cpp CostNetwork.cpp FormatGraph.cpp FormatPlan.cpp
  FusionPlan.cpp MemoryPlan.cpp Stages.cpp
  PUBLIC TbeDialect)
