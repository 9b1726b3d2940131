// The edges of a GE graph, and an order in which its nodes can run.

#ifndef TBE_LIB_TRANSLATE_GE_TOPOLOGY_H
#define TBE_LIB_TRANSLATE_GE_TOPOLOGY_H

#include "Descriptor.h"

namespace tbe::ge {

/// Nodes go by their position in the file.
struct Topology {
  struct Port {
    int node, output;
  };

  struct Edges {
    /// By input. Empty where nothing is connected.
    llvm::SmallVector<std::optional<Port>> data;
    /// The nodes that must run first, events between streams included.
    llvm::SmallVector<int> control;
  };

  /// Emits an error for a repeated name, a dangling edge or a cycle.
  static mlir::FailureOr<Topology> read(const GraphDef &graph,
                                        mlir::Location file);

  std::vector<Edges> edges;
  /// As close to the file's as the edges allow.
  std::vector<int> order;
  /// The graph's own `output` list.
  llvm::SmallVector<Port> outputs;
};

mlir::Location locate(const OpDef &node, mlir::Location file);

} // namespace tbe::ge

#endif // TBE_LIB_TRANSLATE_GE_TOPOLOGY_H
