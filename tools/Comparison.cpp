#include "Comparison.h"

#include "Driver.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tbe;

static std::string spellError(const Drift &drift) {
  if (!isFloat(drift.dtype))
    return formatv("differs in {0:p2} of its elements",
                   drift.error * drift.error);
  return std::isinf(drift.error)
             ? "has infinities or NaNs that the other lacks"
             : formatv("is off by {0:p2}", drift.error).str();
}

/// The value of a flag that names `nodes`, for a shell. A wildcard stands for
/// each character that a list cannot hold.
static std::string quoteNames(ArrayRef<StringRef> nodes) {
  std::string list;
  for (StringRef node : nodes) {
    list += list.empty() ? "" : ",";
    for (char c : node)
      list += c == ',' || c == '\'' || isSpace(c) ||
                      std::iscntrl(static_cast<unsigned char>(c))
                  ? '?'
                  : c;
  }
  bool isPlain = all_of(list, [](char c) {
    return isAlnum(c) || StringRef("_-./:,").contains(c);
  });
  return isPlain ? list : "'" + list + "'";
}

bool tbe::printComparison(const Comparison &comparison, double tolerance,
                          raw_ostream &os) {
  bool holds = !comparison.outputs.empty();
  if (holds)
    os << "Beside an unfused float32 run in origin formats\n";
  for (const Drift &output : comparison.outputs) {
    os << formatv("  {0,-12} {1}\n", printable(output.name),
                  spellError(output));
    holds &= output.error <= tolerance;
  }
  if (holds) {
    os << formatv("No output drifts by more than {0:p2}.\n", tolerance);
  } else if (!comparison.causes.empty()) {
    os << "Float16 goes wrong at\n";
    SetVector<StringRef> nodes;
    for (const Comparison::Cause &cause : comparison.causes) {
      os << formatv("  '{0}': {1}\n", printable(join(cause.nodes, ", ")),
                    printable(cause.reason));
      nodes.insert_range(cause.nodes);
    }
    os << "To mend it, add --keep-dtype=" << quoteNames(nodes.getArrayRef())
       << "\n";
  } else if (!comparison.outputs.empty()) {
    os << "Keeping nodes in the model's type would not mend it. Try these "
          "inputs "
          "as --calibration-input, under --precision-mode=auto.\n";
  }
  return holds;
}
