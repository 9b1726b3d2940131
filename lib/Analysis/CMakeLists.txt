tbe_add_library(TbeAnalysis USES_MLIR
  ArenaPacking.cpp Baselines.cpp Conversions.cpp CostNetwork.cpp FormatGraph.cpp FormatPlan.cpp
  FormatReasons.cpp FormatScore.cpp FusionPlan.cpp MemoryPlan.cpp RowSource.cpp Stages.cpp
  PUBLIC TbeDialect)
