tbe_add_library(TbeAnalysis USES_MLIR
  ArenaPacking.cpp Baselines.cpp Conversions.cpp CostNetwork.cpp FormatGraph.cpp FormatPlan.cpp
  FormatProblem.cpp FormatReasons.cpp FormatScore.cpp FusionChecker.cpp FusionPatterns.cpp FusionPlan.cpp
  KeptNodes.cpp KernelGraph.cpp L1Chain.cpp L1Plan.cpp LaunchOrder.cpp MemberFacts.cpp MemberLimits.cpp MemoryCheck.cpp
  MemoryPlan.cpp RowSet.cpp RowSource.cpp SliceChecker.cpp Stages.cpp
  PUBLIC TbeDialect)
