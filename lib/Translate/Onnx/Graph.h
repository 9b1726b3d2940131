// Brings an ONNX graph into the form that the importer walks.

#ifndef TBE_LIB_TRANSLATE_ONNX_GRAPH_H
#define TBE_LIB_TRANSLATE_ONNX_GRAPH_H

#include "mlir/IR/Location.h"
#include "onnx/onnx_pb.h"

namespace tbe::onnx_import {

/// The name of a node, or else that of its first output.
llvm::StringRef nameOf(const onnx::NodeProto &node);

/// Replaces each call of a local function by its body, and refuses a graph
/// with too many nodes.
llvm::LogicalResult inlineFunctions(onnx::ModelProto &model,
                                    mlir::Location loc);

/// Unless `outNodes` is empty, makes those the outputs, and drops the nodes
/// that they do not need.
llvm::LogicalResult cutAt(onnx::GraphProto &graph, llvm::StringRef outNodes,
                          mlir::Location loc);

/// The nodes in their own order, but each after those that it reads.
mlir::FailureOr<std::vector<onnx::NodeProto *>>
sortNodes(onnx::GraphProto &graph, mlir::Location loc);

} // namespace tbe::onnx_import

#endif // TBE_LIB_TRANSLATE_ONNX_GRAPH_H
