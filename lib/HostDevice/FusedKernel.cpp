#include "FusedKernel.h"

#include "InstalledKernels.h"

#include "Layout/StridedCopy.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::acl;

namespace {
struct Edge {
  int64_t bytes;
  /// Which input or output argument it is, if it is one.
  std::optional<size_t> input, output;
  bool read = false, leaves = false, inL1 = false;
};

struct Operand {
  FusedGroup::Access access;
  OperandInfo info;
  /// None for an absent or constant input.
  std::optional<size_t> edge;
  /// Combines an atomic output with what is there.
  Kernel combine;

  bool isOverwrittenWhole() const {
    return access.whole.empty() && !access.inL1 && !combine;
  }
};

struct Step {
  Kernel kernel;
  std::vector<Operand> inputs, outputs;
};

struct Program {
  std::vector<Edge> edges;
  std::vector<Step> steps;
  int64_t l1Bytes = 0;

  absl::Status operator()(const KernelBuffers &arguments) const;
};

class ProgramBuilder {
public:
  explicit ProgramBuilder(const FusedGroup &group);
  absl::Status addMember(const FusedGroup::Member &member);
  FusedKernel finish(const FusedGroup &group) &&;

private:
  absl::Status check(const Operand &operand);
  absl::Status addInput(Step &step, const FusedGroup::Access &access,
                        const std::optional<OperandInfo> &info);
  absl::Status addOutput(Step &step, const FusedGroup::Access &access,
                         const OperandInfo &info);

  Program program;
  int64_t capacity;
  std::map<std::string, size_t> edgeNamed;
};
} // namespace

/// Copies between a window of `whole` and the same elements on their own.
static void copyWindow(const Operand &operand, std::byte *whole,
                       std::byte *window, bool toWhole) {
  const Shape &shape = operand.info.storageShape;
  Shape outer = rowMajorStrides(
            operand.access.whole.empty() ? shape : operand.access.whole),
        inner = rowMajorStrides(shape);
  int64_t width = byteWidth(operand.info.dtype);
  CopyNest nest;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    nest.push_back({shape[dim], (toWhole ? inner : outer)[dim],
                    (toWhole ? outer : inner)[dim]});
    whole += operand.access.whole.empty()
                 ? 0
                 : operand.access.offset[dim] * outer[dim] * width;
  }
  stridedCopy(nest, width, toWhole ? window : whole, toWhole ? whole : window);
}

static absl::Status store(const Operand &output, std::vector<std::byte> &result,
                          std::byte *whole) {
  if (output.combine) {
    std::vector<std::byte> before(result.size());
    copyWindow(output, whole, before.data(), /*toWhole=*/false);
    TBE_RETURN_IF_ERROR(
        output.combine({{before.data(), result.data()}, {result.data()}}));
  }
  copyWindow(output, whole, result.data(), /*toWhole=*/true);
  return absl::OkStatus();
}

absl::Status Program::operator()(const KernelBuffers &arguments) const {
  std::vector<std::byte> l1(l1Bytes, std::byte{0xff});
  std::vector<std::unique_ptr<std::byte[]>> unifiedBuffer(edges.size());
  auto locate = [&](const Operand &operand, bool poison = true) {
    const Edge &edge = edges[*operand.edge];
    if (operand.access.inL1)
      return l1.data() + *operand.access.l1Offset;
    if (edge.input || edge.output)
      return edge.input ? const_cast<std::byte *>(arguments.inputs[*edge.input])
                        : arguments.outputs[*edge.output];
    std::unique_ptr<std::byte[]> &buffer = unifiedBuffer[*operand.edge];
    if (!buffer) {
      buffer = std::make_unique_for_overwrite<std::byte[]>(edge.bytes);
      if (poison)
        std::fill_n(buffer.get(), edge.bytes, std::byte{0xff});
    }
    return buffer.get();
  };
  for (const Step &step : steps) {
    KernelBuffers buffers;
    std::vector<std::vector<std::byte>> windows, results;
    for (const Operand &input : step.inputs) {
      std::byte *data = input.edge ? locate(input) : nullptr;
      bool staged = input.access.l1Offset && !input.access.inL1;
      if (data && (staged || !input.access.whole.empty())) {
        std::byte *window =
            staged ? l1.data() + *input.access.l1Offset
                   : windows.emplace_back(input.info.bytes()).data();
        copyWindow(input, std::exchange(data, window), window,
                   /*toWhole=*/false);
      }
      buffers.inputs.push_back(data);
    }
    for (const Operand &output : step.outputs)
      buffers.outputs.push_back(
          output.isOverwrittenWhole()
              ? locate(output, /*poison=*/false)
              : results.emplace_back(output.info.bytes()).data());
    TBE_RETURN_IF_ERROR(step.kernel(buffers));
    auto result = results.begin();
    for (const Operand &output : step.outputs)
      if (!output.isOverwrittenWhole())
        TBE_RETURN_IF_ERROR(store(output, *result++, locate(output)));
  }
  return absl::OkStatus();
}

ProgramBuilder::ProgramBuilder(const FusedGroup &group)
    : capacity(group.l1Bytes) {
  for (const auto &[name, info] : group.data) {
    edgeNamed[name] = program.edges.size();
    program.edges.push_back({info.bytes(), program.edges.size()});
  }
}

static int64_t wholeBytes(const Operand &operand) {
  return operand.access.whole.empty()
             ? operand.info.bytes()
             : byteSize(operand.access.whole, operand.info.dtype).value_or(-1);
}

static std::optional<std::pair<int64_t, int64_t>>
rangeInL1(const Operand &operand) {
  std::optional<int64_t> offset = operand.access.l1Offset;
  if (!offset)
    return std::nullopt;
  return std::pair(*offset,
                   *offset + (operand.access.inL1 ? wholeBytes(operand)
                                                  : operand.info.bytes()));
}

absl::Status ProgramBuilder::check(const Operand &operand) {
  const FusedGroup::Access &access = operand.access;
  const Shape &shape = operand.info.storageShape;
  for (size_t dim = 0; dim < access.whole.size(); ++dim)
    if (shape.size() != access.whole.size() || access.offset[dim] < 0 ||
        access.offset[dim] > access.whole[dim] - shape[dim] ||
        wholeBytes(operand) < 0)
      return invalid("the window on '", access.names[0], "' lies outside ",
                     stringifyShape(access.whole));
  if (access.l1Offset && (*access.l1Offset < 0 || *access.l1Offset > capacity ||
                          rangeInL1(operand)->second > capacity))
    return invalid("'", access.names[0], "' at ", *access.l1Offset,
                   " does not fit the ", capacity, " bytes of L1");
  program.l1Bytes = access.l1Offset ? capacity : program.l1Bytes;
  return absl::OkStatus();
}

absl::Status ProgramBuilder::addInput(Step &step,
                                      const FusedGroup::Access &access,
                                      const std::optional<OperandInfo> &info) {
  Operand &operand =
      step.inputs.emplace_back(Operand{access, info.value_or(OperandInfo())});
  if (!info || info->constant)
    return absl::OkStatus();
  TBE_RETURN_IF_ERROR(check(operand));
  auto edge = edgeNamed.find(access.names[0]);
  // L1 has no names: a read gets whatever lies there.
  if (edge == edgeNamed.end() ||
      (!access.inL1 &&
       program.edges[edge->second].bytes != wholeBytes(operand)))
    return invalid("nothing writes the ", wholeBytes(operand), " bytes of '",
                   access.names[0], "'");
  program.edges[edge->second].read = true;
  operand.edge = edge->second;
  return absl::OkStatus();
}

absl::Status ProgramBuilder::addOutput(Step &step,
                                       const FusedGroup::Access &access,
                                       const OperandInfo &info) {
  Operand &operand = step.outputs.emplace_back(Operand{access, info});
  TBE_RETURN_IF_ERROR(check(operand));
  for (const Operand &input : step.inputs)
    if (auto read = rangeInL1(input), written = rangeInL1(operand);
        read && written && read->first < written->second &&
        written->first < read->second)
      return invalid("'", access.names[0], "' overlaps an input in L1");
  if (!access.atomic.empty()) {
    TBE_ASSIGN_OR_RETURN(operand.combine,
                         buildKernel({access.atomic, {info, info}, {info}}));
  }
  // Slices that write one tensor share its name.
  auto [edge, isNew] =
      edgeNamed.try_emplace(access.names[0], program.edges.size());
  if (isNew)
    program.edges.push_back(
        {.bytes = wholeBytes(operand), .inL1 = access.inL1});
  operand.edge = edge->second;
  if (program.edges[*operand.edge].input ||
      program.edges[*operand.edge].bytes != wholeBytes(operand))
    return invalid("'", access.names[0],
                   "' is already the name of another tensor");
  for (const std::string &name : access.names) {
    edgeNamed[name] = *operand.edge;
    program.edges[*operand.edge].leaves |= name.ends_with(":out");
  }
  return absl::OkStatus();
}

absl::Status ProgramBuilder::addMember(const FusedGroup::Member &member) {
  Step &step = program.steps.emplace_back();
  TBE_ASSIGN_OR_RETURN(step.kernel,
                       installedKernel(member.call.type).build(member.call));
  for (size_t i = 0; i < member.inputs.size(); ++i)
    TBE_RETURN_IF_ERROR(
        addInput(step, member.inputs[i], member.call.inputs[i]));
  for (size_t i = 0; i < member.outputs.size(); ++i)
    TBE_RETURN_IF_ERROR(
        addOutput(step, member.outputs[i], member.call.outputs[i]));
  return absl::OkStatus();
}

FusedKernel ProgramBuilder::finish(const FusedGroup &group) && {
  Task task{
      .name = group.name, .traceLine = group.traceLine, .route = "binary"};
  for (Edge &edge : program.edges) {
    if (edge.input) {
      task.inputs.push_back({nullptr, edge.bytes});
    } else if (!edge.inL1 && (!edge.read || edge.leaves)) {
      edge.output = task.outputs.size();
      task.outputs.push_back({nullptr, edge.bytes});
    }
  }
  task.worksInPlace =
      task.outputs.size() == 1 &&
      std::ranges::all_of(group.members, [](const FusedGroup::Member &member) {
        return installedKernel(member.call.type).worksInPlace &&
               member.outputs[0].whole.empty() &&
               member.outputs[0].atomic.empty();
      });
  std::vector<int> zeroed(task.inputs.size() + task.outputs.size());
  task.kernel = std::move(program);
  return {std::move(task), std::move(zeroed)};
}

absl::StatusOr<FusedKernel> FusedKernel::build(FusedGroup group) {
  if (group.members.empty())
    return invalid("the group has no member");
  // As TBE's does, a final float32 sum adds into memory, and only its .json
  // says so.
  FusedGroup::Member &last = group.members.back();
  bool accumulates =
      last.call.type.starts_with("ReduceSum") && last.outputs.size() == 1 &&
      last.outputs[0].atomic.empty() && last.outputs[0].whole.empty() &&
      !last.outputs[0].inL1 && last.call.outputs[0].dtype == DataType::Float32;
  if (accumulates)
    last.outputs[0].atomic = "Add";
  ProgramBuilder builder(group);
  for (const FusedGroup::Member &member : group.members)
    TBE_RETURN_IF_ERROR(builder.addMember(member));
  FusedKernel kernel = std::move(builder).finish(group);
  if (accumulates)
    kernel.zeroed.back() = 1;
  return kernel;
}
