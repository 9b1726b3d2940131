tbe_add_library(TbeAnalysis USES_MLIR
  Concurrency.cpp Crossings.cpp
  KernelGraph.cpp Stages.cpp States.cpp Formats/Baselines.cpp Formats/Conversions.cpp
  Formats/CostNetwork.cpp Formats/FormatGraph.cpp Formats/FormatPlan.cpp Formats/FormatProblem.cpp
  Formats/FormatReasons.cpp Formats/FormatScore.cpp Formats/Joins.cpp Formats/KeptNodes.cpp
  Formats/RowSet.cpp Formats/RowSource.cpp Fusion/FusionChecker.cpp Fusion/FusionPatterns.cpp Fusion/FusionPlan.cpp
  Fusion/GeneratedPlan.cpp
  Fusion/L1Chain.cpp Fusion/L1Plan.cpp Fusion/MemberFacts.cpp Fusion/SliceChecker.cpp
  Memory/ArenaPacking.cpp Memory/ArenaSearch.cpp Memory/LaunchOrder.cpp Memory/MemoryCheck.cpp
  Memory/MemoryPlan.cpp
  PUBLIC TbeBackend)
