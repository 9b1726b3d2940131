#include "FusedKernel.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

namespace {

struct Edge {
  int64_t bytes;
  /// Which input or output argument it is, if it is one.
  std::optional<size_t> input, output;
  bool read = false;
};

struct Step {
  Kernel kernel;
  /// Indices of edges. An absent input has none.
  std::vector<std::optional<size_t>> inputs;
  std::vector<size_t> outputs;
};

struct Program {
  std::vector<Edge> edges;
  std::vector<Step> steps;

  absl::Status operator()(const KernelBuffers &arguments) const;
};

} // namespace

absl::Status Program::operator()(const KernelBuffers &arguments) const {
  std::vector<std::vector<std::byte>> onChip(edges.size());
  std::vector<const std::byte *> data(edges.size());
  for (size_t i = 0; i < edges.size(); ++i)
    if (std::optional<size_t> input = edges[i].input)
      data[i] = arguments.inputs[*input];
  for (const Step &step : steps) {
    KernelBuffers buffers;
    for (std::optional<size_t> edge : step.inputs)
      buffers.inputs.push_back(edge ? data[*edge] : nullptr);
    for (size_t edge : step.outputs) {
      std::optional<size_t> output = edges[edge].output;
      onChip[edge].resize(output ? 0 : edges[edge].bytes);
      buffers.outputs.push_back(output ? arguments.outputs[*output]
                                       : onChip[edge].data());
      data[edge] = buffers.outputs.back();
    }
    TBE_RETURN_IF_ERROR(step.kernel(buffers));
  }
  return absl::OkStatus();
}

absl::StatusOr<Task> acl::buildFusedTask(const FusedGroup &group) {
  Task task{.name = group.name, .traceLine = group.traceLine};
  Program program;
  std::map<std::string, size_t> edgeNamed;
  for (const auto &[name, info] : group.data) {
    edgeNamed[name] = program.edges.size();
    program.edges.push_back({info.bytes(), task.inputs.size()});
    task.inputs.push_back({nullptr, info.bytes()});
  }
  for (const FusedGroup::Member &member : group.members) {
    Step &step = program.steps.emplace_back();
    TBE_ASSIGN_OR_RETURN(step.kernel, buildKernel(member.call));
    for (size_t i = 0; i < member.inputs.size(); ++i) {
      const std::optional<OperandInfo> &info = member.call.inputs[i];
      if (!info) {
        step.inputs.emplace_back();
        continue;
      }
      auto edge = edgeNamed.find(member.inputs[i]);
      if (edge == edgeNamed.end() ||
          program.edges[edge->second].bytes != info->bytes())
        return invalid("nothing writes the ", info->bytes(), " bytes of '",
                       member.inputs[i], "'");
      program.edges[edge->second].read = true;
      step.inputs.emplace_back(edge->second);
    }
    for (size_t i = 0; i < member.outputs.size(); ++i) {
      for (const std::string &name : member.outputs[i])
        edgeNamed[name] = program.edges.size();
      step.outputs.push_back(program.edges.size());
      program.edges.push_back({member.call.outputs[i].bytes()});
    }
  }
  for (Edge &edge : program.edges) {
    if (edge.input || edge.read)
      continue;
    edge.output = task.outputs.size();
    task.outputs.push_back({nullptr, edge.bytes});
  }
  task.kernel = std::move(program);
  return task;
}
