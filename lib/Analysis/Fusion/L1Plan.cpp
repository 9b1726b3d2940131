// Chooses the kernels that pass tensors through L1.

#include "Analysis/KernelGraph.h"
#include "FusionPatterns.h"
#include "L1Chain.h"
#include "tbe/Analysis/FormatPlan.h"
#include "tbe/Analysis/FusionPlan.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tbe;

/// This keeps a kernel within AscendCL's 128 arguments.
static constexpr int64_t kMostStages = 8;

namespace {
struct Cut {
  int64_t rows;
  int64_t l1Bytes;
  int64_t ddrBytes;
};

class L1Planner {
public:
  L1Planner(Block &block, const Target &target, KernelGraph graph);
  FusionPlan run();

private:
  Cut cut(ArrayRef<L1Stage> chain) const;
  void planDepth(ArrayRef<L1Stage> line);
  void planBreadth(Value input, ArrayRef<L1Stage> readers);
  bool canJoin(ArrayRef<L1Stage> group) const;
  void addGroup(ArrayRef<L1Stage> group, L1Fusion kind,
                std::optional<int64_t> rows);
  void refuse(ArrayRef<L1Stage> pair);

  const Chip &chip;
  KernelGraph graph;
  std::vector<L1Stage> stages;
  DenseSet<Value> taken;
  FusionPlan plan;
};
} // namespace

static SmallVector<Operation *> membersOf(ArrayRef<L1Stage> stages) {
  SmallVector<Operation *> members;
  for (const L1Stage &stage : stages)
    llvm::append_range(members, stage.members);
  return members;
}

L1Planner::L1Planner(Block &block, const Target &target, KernelGraph graph)
    : chip(target.chip()), graph(std::move(graph)) {
  for (Operation &op : block)
    if (std::vector<L1Stage> found = L1Stage::split(kernelsOf(&op));
        found.size() == 1 && !(isa<FusedOp>(op) && cast<FusedOp>(op).getL1()))
      stages.push_back(std::move(found[0]));
}

/// The tallest slices that fit or, if none do, the shortest allowed.
Cut L1Planner::cut(ArrayRef<L1Stage> chain) const {
  int64_t height = dimsOf(chain.back().result())[2];
  auto rowsFor = [&](int64_t slices) {
    return llvm::divideCeilSigned(height, slices);
  };
  auto counts = llvm::seq<int64_t>(1, std::min(height, mostSlices(chain)));
  int64_t rows = rowsFor(*llvm::partition_point(counts, [&](int64_t slices) {
    return L1Chain(chain, rowsFor(slices)).l1Bytes > chip.l1Bytes;
  }));
  L1Chain sliced(chain, rows);
  return {rows, sliced.l1Bytes, sliced.ddrBytes};
}

/// What a stage moves as a kernel of its own.
static int64_t ddrBytesAlone(const L1Stage &stage) {
  return L1Chain(stage, dimsOf(stage.result())[2]).ddrBytes;
}

bool L1Planner::canJoin(ArrayRef<L1Stage> group) const {
  constexpr size_t kEffort = 2048;
  SmallVector<Operation *> members = membersOf(group);
  KernelGraph::Search found = graph.search(members, kEffort);
  return !found.detour && !found.gaveUp &&
         llvm::all_equal(llvm::map_range(members, [](Operation *op) {
           return op->getDiscardableAttr(TbeDialect::kStreamAttr);
         }));
}

void L1Planner::addGroup(ArrayRef<L1Stage> group, L1Fusion kind,
                         std::optional<int64_t> rows) {
  plan.groups.push_back({"L1Fusion", membersOf(group), kind, rows});
  graph.merge(plan.groups.back().members);
  for (const L1Stage &stage : group)
    taken.insert(stage.result());
}

void L1Planner::refuse(ArrayRef<L1Stage> pair) {
  Cut both = cut(pair);
  int64_t apart = ddrBytesAlone(pair[0]) + ddrBytesAlone(pair[1]);
  Refusal refusal{pair[0].result().getLoc(), pair[1].members.front()->getLoc(),
                  Breach::L1Gain,
                  "cutting the chain here saves more DDR traffic than cutting "
                  "it elsewhere"};
  if (both.l1Bytes > chip.l1Bytes) {
    refusal.rule = Breach::L1Capacity;
    refusal.reason = llvm::formatv(
        "slices of {0} row(s) need {1} bytes, but the L1 of {2} has {3}",
        both.rows, both.l1Bytes, chip.name, chip.l1Bytes);
  } else if (both.ddrBytes >= apart) {
    refusal.reason =
        llvm::formatv("with halos and weights read for each slice they would "
                      "move {0} bytes, against {1} apart",
                      both.ddrBytes, apart);
  }
  plan.refusals.push_back(std::move(refusal));
}

/// Cuts a line of stages into the chains that move the fewest bytes.
void L1Planner::planDepth(ArrayRef<L1Stage> line) {
  struct Best {
    int64_t bytes = 0;
    size_t length = 1;
    int64_t rows = 0;
  };
  std::vector<Best> best(line.size() + 1);
  for (size_t end = 1; end <= line.size(); ++end) {
    best[end] = {best[end - 1].bytes + ddrBytesAlone(line[end - 1])};
    for (size_t length = 2; length <= std::min<size_t>(end, kMostStages);
         ++length) {
      ArrayRef<L1Stage> chain = line.slice(end - length, length);
      Cut sliced = cut(chain);
      if (int64_t bytes = best[end - length].bytes + sliced.ddrBytes;
          sliced.l1Bytes <= chip.l1Bytes && bytes < best[end].bytes &&
          canJoin(chain))
        best[end] = {bytes, length, sliced.rows};
    }
  }
  for (size_t end = line.size(); end > 0; end -= best[end].length) {
    size_t begin = end - best[end].length;
    if (ArrayRef<L1Stage> chain = line.slice(begin, end - begin);
        chain.size() > 1 && canJoin(chain))
      addGroup(chain, L1Fusion::Depth, best[end].rows);
    if (begin > 0)
      refuse(line.slice(begin - 1, 2));
  }
}

void L1Planner::planBreadth(Value input, ArrayRef<L1Stage> readers) {
  std::vector<L1Stage> group;
  for (const L1Stage &reader : readers) {
    // A sibling's result would have to come back from DDR within the kernel.
    auto readsSibling = [&](KernelOpInterface op) -> bool {
      return llvm::any_of(op->getOperands(), [&](Value operand) {
        return llvm::is_contained(membersOf(group), producerOf(operand));
      });
    };
    if (std::ssize(group) == kMostStages ||
        llvm::any_of(reader.members, readsSibling) ||
        storageBytes(input) + reader.workspaceBytes(/*inputInL1=*/true) >
            chip.l1Bytes)
      continue;
    group.push_back(reader);
    if (!canJoin(group))
      group.pop_back();
  }
  if (group.size() > 1)
    addGroup(group, L1Fusion::Breadth, std::nullopt);
}

/// The one operator that reads the result of `stage`, once and without a view.
static Operation *onlyReader(const L1Stage &stage) {
  Value result = stage.result();
  if (auto group = dyn_cast<FusedOp>(result.getDefiningOp()->getParentOp()))
    result = group.getResult(0);
  return result.hasOneUse() ? *result.user_begin() : nullptr;
}

FusionPlan L1Planner::run() {
  std::vector<std::vector<L1Stage>> lines;
  DenseMap<Operation *, size_t> continues;
  for (const L1Stage &stage : stages) {
    Operation *head = stage.members.front();
    size_t index = continues.lookup_or(head, lines.size());
    lines.resize(std::max(lines.size(), index + 1));
    lines[index].push_back(stage);
    if (Operation *reader = onlyReader(stage);
        reader && producerOf(reader->getOperand(0)) == stage.members.back())
      continues[reader] = index;
  }
  for (ArrayRef<L1Stage> line : lines)
    planDepth(line);

  llvm::MapVector<Value, std::vector<L1Stage>> siblings;
  for (const L1Stage &stage : stages)
    if (!taken.contains(stage.result()))
      siblings[stage.input()].push_back(stage);
  for (auto &[input, readers] : siblings)
    planBreadth(input, readers);
  return std::move(plan);
}

FailureOr<FusionPlan> tbe::planL1Fusion(Block &block, const Target &target) {
  FailureOr<KernelGraph> graph = KernelGraph::build(block);
  if (failed(graph))
    return failure();
  return L1Planner(block, target, *std::move(graph)).run();
}
