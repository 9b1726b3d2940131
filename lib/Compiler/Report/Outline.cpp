#include "Outline.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tbe;

static constexpr size_t kMostOperands = 4;

void Time::add(const Report::Kernel &kernel) {
  *this += {kernel.microseconds, kernel.measuredMicroseconds.value_or(0), 1,
            kernel.measuredMicroseconds.has_value()};
}

Time &Time::operator+=(const Time &other) {
  estimated += other.estimated;
  measured += other.measured;
  kernels += other.kernels;
  measuredKernels += other.measuredKernels;
  return *this;
}

std::string Step::operators() const {
  return kernel ? llvm::join(kernel->operators, " + ") : lead.type.str();
}

Format tbe::formatOf(Type tensor) {
  LayoutAttr layout = tensor ? layoutOf(tensor) : nullptr;
  return layout && !isOriginFormat(layout.getValue().storage)
             ? layout.getValue().storage
             : Format::ND;
}

const std::string &Outline::spell(Type tensor) const {
  auto [known, isNew] = spellings.try_emplace(tensor.getAsOpaquePointer());
  std::string &text = known->second;
  if (!isNew || !tensor)
    return text;
  text = tbe::spell(sizesOf(tensor));
  if (std::optional<DataType> dtype = toDataType(getElementTypeOrSelf(tensor)))
    (text += " ") += stringifyDataType(*dtype);
  if (Format format = formatOf(tensor); format != Format::ND)
    (text += " ") += stringifyFormat(format);
  return text;
}

/// The first of `nodes` that hold `count` launching operators.
static ArrayRef<Diagram::Node> takeLaunching(ArrayRef<Diagram::Node> nodes,
                                             size_t count) {
  size_t taken = 0;
  for (; taken < nodes.size() && count != 0; ++taken)
    count -= nodes[taken].launches;
  return nodes.take_front(taken);
}

Outline::Outline(const Report &report, const Diagram &diagram)
    : report(report), diagram(diagram) {
  // Lowering keeps the order, so the kernels use up the operators in turn.
  ArrayRef<Report::Kernel> kernels = report.kernels;
  steps.reserve(std::max(diagram.nodes.size(), kernels.size()));
  for (ArrayRef<Diagram::Node> rest = diagram.nodes; !rest.empty();) {
    const Report::Kernel *kernel = rest.front().launches && !kernels.empty()
                                       ? &kernels.consume_front()
                                       : nullptr;
    ArrayRef<Diagram::Node> members =
        kernel ? takeLaunching(rest, kernel->operators.size())
               : rest.take_front();
    steps.push_back(
        {kernel, members,
         *std::ranges::max_element(members, {}, [](const Diagram::Node &node) {
           return std::pair(node.launches, node.role);
         })});
    stepOf.resize(stepOf.size() + members.size(), steps.size() - 1);
    rest = rest.drop_front(members.size());
  }
  // A model that came as a list of launches has no diagram.
  for (const Report::Kernel &kernel : kernels)
    steps.push_back({&kernel,
                     {},
                     {Role::Other, kernel.operators.front(),
                      StringRef(kernel.source).split(", ").first}});

  for (auto [index, step] : llvm::enumerate(steps)) {
    if (step.kernel)
      total.add(*step.kernel);
    for (const Diagram::Node &member : step.members)
      for (auto [tensor, node] : member.operands) {
        if (node && stepOf[*node] == index)
          continue;
        if (step.operands.size() < kMostOperands)
          step.operands.push_back(tensor);
        if (!node)
          continue;
        SmallVectorImpl<size_t> &readers = steps[stepOf[*node]].consumers;
        if (!readers.empty() && readers.back() == index)
          continue;
        readers.push_back(index);
        step.producers.push_back(stepOf[*node]);
      }
  }
}
