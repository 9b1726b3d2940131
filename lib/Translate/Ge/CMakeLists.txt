protobuf_generate_cpp(schema_sources schema_headers GeGraph.proto)
add_library(TbeGeSchema STATIC ${schema_sources} ${schema_headers})
target_include_directories(TbeGeSchema SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(TbeGeSchema PUBLIC protobuf::libprotobuf)
tbe_install(TbeGeSchema)

tbe_add_library(TbeGe USES_MLIR
  ArithmeticBuilders.cpp Checks.cpp Container.cpp ControlFlow.cpp Descriptor.cpp Export.cpp ImageBuilders.cpp
  Import.cpp MovementBuilders.cpp Node.cpp Operators.cpp Replan.cpp Roles.cpp SpelledOps.cpp Topology.cpp Weights.cpp
  PUBLIC TbeTransforms
  PRIVATE TbeGeSchema nlohmann_json::nlohmann_json)
