#include "Graph.h"

#include "Dialect/IR/Limits.h"

#include "google/protobuf/unknown_field_set.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <map>

using namespace mlir;
using namespace tbe;
using onnx::NodeProto;

StringRef onnx_import::nameOf(const NodeProto &node) {
  return !node.name().empty() || node.output().empty() ? node.name()
                                                       : node.output(0);
}

static InFlightDiagnostic errorAt(const NodeProto &node, Location file) {
  return emitError(NameLoc::get(
      StringAttr::get(file.getContext(), onnx_import::nameOf(node)), file));
}

/// The values of a field that older schemas lack.
static SmallVector<std::string>
fieldsOf(const google::protobuf::Message &message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(message.SerializeAsString());
  SmallVector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i)
    if (const auto &field = fields.field(i);
        field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  return values;
}

constexpr int kNodeOverload = 8, kFunctionDefaults = 11, kFunctionOverload = 13;

namespace {
struct Function {
  const onnx::FunctionProto *proto;
  llvm::StringMap<onnx::AttributeProto> defaults;
  /// The nodes and calls that one call becomes, once they are counted.
  std::optional<int64_t> expansion;
};

/// By domain and name, and then by overload.
using Functions = std::map<std::pair<std::string, std::string>,
                           std::map<SmallVector<std::string>, Function>>;
} // namespace

/// Null if `node` is no call.
static FailureOr<Function *> calleeOf(const NodeProto &node,
                                      Functions &functions, Location loc) {
  auto overloads = functions.find({node.domain(), node.op_type()});
  if (overloads == functions.end())
    return static_cast<Function *>(nullptr);
  SmallVector<std::string> overload = fieldsOf(node, kNodeOverload);
  llvm::erase(overload, "");
  auto found = overloads->second.find(overload);
  if (found == overloads->second.end())
    return errorAt(node, loc)
           << "the model lacks this overload of its function "
           << node.op_type();
  return &found->second;
}

/// How many nodes and calls `nodes` become. It visits each function once, so
/// that calls which multiply are refused before any is inlined.
static FailureOr<int64_t>
countExpansion(const google::protobuf::RepeatedPtrField<NodeProto> &nodes,
               Functions &functions, int depth, Location loc) {
  int64_t count = 0;
  for (const NodeProto &node : nodes) {
    // Its names would have to change with those around it.
    if (depth != 0 && llvm::any_of(node.attribute(),
                                   std::mem_fn(&onnx::AttributeProto::has_g)))
      return errorAt(node, loc) << "control flow in a local function is not "
                                   "supported; inline the model's functions";
    FailureOr<Function *> callee = calleeOf(node, functions, loc);
    if (failed(callee))
      return failure();
    if (Function *function = *callee) {
      if (depth == kMaxNesting)
        return errorAt(node, loc) << "the function " << node.op_type()
                                  << " calls itself, or calls nest more than "
                                  << kMaxNesting << " deep";
      if (!function->expansion)
        function->expansion =
            countExpansion(function->proto->node(), functions, depth + 1, loc);
      if (!function->expansion)
        return failure();
      count += function->expansion.value_or(0);
    }
    if (++count > kMaxNodes)
      return errorAt(node, loc)
             << "with this one, the graph passes the limit of " << kMaxNodes
             << " nodes";
  }
  return count;
}

/// The body of `function` as `call` sees it. Its own values get a `suffix`.
/// Its size is taken off `bytesLeft`, and it is cut short if that runs out.
static std::vector<NodeProto> instantiate(const Function &function,
                                          const NodeProto &call,
                                          const std::string &suffix,
                                          int64_t &bytesLeft) {
  auto spend = [&](size_t bytes) {
    bytesLeft -= static_cast<int64_t>(bytes);
    return bytesLeft >= 0;
  };
  llvm::StringMap<std::string> names = {{"", ""}};
  for (auto [index, formal] : llvm::enumerate(function.proto->input()))
    names[formal] = std::cmp_less(index, call.input_size())
                        ? call.input(static_cast<int>(index))
                        : "";
  std::vector<NodeProto> body(function.proto->node().begin(),
                              function.proto->node().end());
  for (auto [formal, actual] :
       llvm::zip(function.proto->output(), call.output())) {
    if (actual.empty() || names.try_emplace(formal, actual).second)
      continue;
    NodeProto &copy = body.emplace_back();
    copy.set_op_type("Identity");
    copy.add_input(formal);
    copy.add_output((Twine(formal) + suffix + actual).str());
    names[copy.output(0)] = actual;
  }
  for (NodeProto &node : body) {
    node.set_name(
        (onnx_import::nameOf(call) + "/" + onnx_import::nameOf(node)).str());
    if (!spend(node.ByteSizeLong()))
      return {};
    for (std::string &name : llvm::concat<std::string>(
             *node.mutable_input(), *node.mutable_output())) {
      name =
          names.try_emplace(name, (Twine(name) + suffix).str()).first->second;
      if (!spend(name.size()))
        return {};
    }
    for (onnx::AttributeProto &attribute :
         std::exchange(*node.mutable_attribute(), {})) {
      const onnx::AttributeProto *value = &attribute;
      if (const std::string &wanted = attribute.ref_attr_name();
          !wanted.empty()) {
        auto given = std::ranges::find(call.attribute(), wanted,
                                       &onnx::AttributeProto::name);
        auto fallback = function.defaults.find(wanted);
        value = given != call.attribute().end()       ? &*given
                : fallback != function.defaults.end() ? &fallback->second
                                                      : nullptr;
      }
      if (value && value != &attribute && !spend(value->ByteSizeLong()))
        return {};
      if (value)
        (*node.add_attribute() = *value).set_name(attribute.name());
    }
  }
  return body;
}

LogicalResult onnx_import::inlineFunctions(onnx::ModelProto &model,
                                           Location loc) {
  constexpr int64_t kMaxInlinedBytes = 1 << 28;
  Functions functions;
  for (const onnx::FunctionProto &proto : model.functions()) {
    SmallVector<std::string> overload = fieldsOf(proto, kFunctionOverload);
    llvm::erase(overload, "");
    Function &function =
        functions[{proto.domain(), proto.name()}][overload] = {&proto};
    for (const std::string &bytes : fieldsOf(proto, kFunctionDefaults))
      if (onnx::AttributeProto attribute; attribute.ParseFromString(bytes))
        function.defaults[attribute.name()] = attribute;
    model.mutable_opset_import()->MergeFrom(proto.opset_import());
  }

  auto *nodes = model.mutable_graph()->mutable_node();
  if (failed(countExpansion(*nodes, functions, 0, loc)))
    return failure();
  if (functions.empty())
    return success();

  std::vector<NodeProto> pending;
  for (NodeProto &node : llvm::reverse(*nodes))
    pending.push_back(std::move(node));
  nodes->Clear();
  for (int64_t calls = 0, bytesLeft = kMaxInlinedBytes; !pending.empty();) {
    NodeProto node = std::move(pending.back());
    pending.pop_back();
    Function *callee = calleeOf(node, functions, loc).value_or(nullptr);
    if (!callee) {
      *nodes->Add() = std::move(node);
      continue;
    }
    std::vector<NodeProto> body = instantiate(
        *callee, node, " (call " + std::to_string(++calls) + ")", bytesLeft);
    if (bytesLeft < 0)
      return errorAt(node, loc)
             << "with this call, the inlined functions pass the limit of "
             << kMaxInlinedBytes << " bytes";
    std::ranges::move(llvm::reverse(body), std::back_inserter(pending));
  }
  return success();
}

/// Adds what `node` reads, and for its graphs every name that they use.
static void addReads(const NodeProto &node, SmallVectorImpl<StringRef> &names) {
  llvm::append_range(names, node.input());
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    for (const NodeProto &inner : attribute.g().node())
      addReads(inner, names);
    for (const onnx::ValueInfoProto &output : attribute.g().output())
      names.push_back(output.name());
  }
}

LogicalResult onnx_import::cutAt(onnx::GraphProto &graph, StringRef outNodes,
                                 Location loc) {
  if (outNodes.empty())
    return success();
  llvm::StringMap<const NodeProto *> producers, nodes;
  for (const NodeProto &node : graph.node()) {
    nodes[node.name()] = &node;
    for (const std::string &name : node.output())
      producers[name] = &node;
  }
  producers.erase("");
  graph.clear_output();
  SmallVector<StringRef> pending;
  for (StringRef entry : llvm::split(outNodes.trim("; "), ';')) {
    StringRef name = entry.trim();
    auto [nodeName, port] = name.rsplit(':');
    int index = 0;
    if (const NodeProto *node = nodes.lookup(nodeName);
        node && !port.getAsInteger(10, index) && index >= 0 &&
        index < node->output_size())
      name = node->output(index);
    if (!producers.contains(name))
      return emitError(loc)
             << "--out-nodes names '" << entry
             << "', which is neither node:port nor the output of a node";
    graph.add_output()->set_name(name.str());
    pending.push_back(name);
  }
  DenseSet<const NodeProto *> needed;
  while (!pending.empty())
    if (const NodeProto *node = producers.lookup(pending.pop_back_val());
        node && needed.insert(node).second)
      addReads(*node, pending);
  google::protobuf::RepeatedPtrField<NodeProto> kept;
  for (NodeProto &node : *graph.mutable_node())
    if (needed.contains(&node))
      *kept.Add() = std::move(node);
  *graph.mutable_node() = std::move(kept);
  return success();
}

FailureOr<std::vector<NodeProto *>>
onnx_import::sortNodes(onnx::GraphProto &graph, Location loc) {
  llvm::StringMap<NodeProto *> producers;
  DenseMap<NodeProto *, bool> isDone;
  for (NodeProto &node : *graph.mutable_node())
    for (const std::string &name : node.output()) {
      NodeProto *earlier =
          name.empty() ? nullptr : std::exchange(producers[name], &node);
      if (!earlier)
        continue;
      // As in onnxruntime, a later constant replaces one of the same name.
      if (earlier->op_type() != "Constant" || node.op_type() != "Constant")
        return errorAt(node, loc)
               << "'" << name << "' is already the output of '"
               << nameOf(*earlier) << "'";
      isDone[earlier] = true;
    }

  std::vector<NodeProto *> order;
  // Each node on the way, and how many of its inputs are done.
  std::vector<std::pair<NodeProto *, int>> path;
  for (NodeProto &root : *graph.mutable_node()) {
    if (isDone.try_emplace(&root).second)
      path.emplace_back(&root, 0);
    while (!path.empty()) {
      auto [node, next] = path.back();
      if (path.back().second++ == node->input_size()) {
        isDone[node] = true;
        order.push_back(node);
        path.pop_back();
      } else if (NodeProto *producer = producers.lookup(node->input(next))) {
        if (isDone.try_emplace(producer).second)
          path.emplace_back(producer, 0);
        else if (!isDone[producer])
          return errorAt(*node, loc) << "the graph has a cycle through '"
                                     << node->input(next) << "'";
      }
    }
  }
  return order;
}
