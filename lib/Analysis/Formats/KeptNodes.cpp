#include "KeptNodes.h"

#include "Backend/Ge/Operators.h"

using namespace mlir;
using namespace tbe;

static constexpr StringRef kTypePrefix = "OpType::";

KeptNodes::KeptNodes(ArrayRef<std::string> entries) : entries(entries) {
  for (const std::string &entry : entries) {
    plain.insert(entry);
    if (entry.find_first_of("*?") == std::string::npos)
      continue;
    // Names have brackets, which are no wildcards here.
    std::string text;
    for (char c : entry)
      text += c == '[' || c == '\\' ? std::string{'\\', c} : std::string{c};
    patterns.try_emplace(entry, llvm::cantFail(llvm::GlobPattern::create(
                                    escaped.insert(text).first->getKey())));
  }
}

bool KeptNodes::matches(StringRef name) const {
  return plain.contains(name) || llvm::any_of(patterns, [&](const auto &entry) {
           return entry.getValue().match(name) &&
                  entry.getKey().starts_with(kTypePrefix) ==
                      name.starts_with(kTypePrefix);
         });
}

bool KeptNodes::contains(KernelOpInterface op) const {
  if (precisionOf(op) == Precision::Kept)
    return true;
  return !entries.empty() &&
         (matches((kTypePrefix + ge::operatorOf(op)).str()) ||
          llvm::any_of(sourceNames(op.getLoc()),
                       [&](StringRef name) { return matches(name); }));
}

LogicalResult KeptNodes::checkNames(func::FuncOp function) const {
  if (entries.empty())
    return success();
  llvm::StringSet<> names;
  function.walk([&](Operation *op) {
    if (op != function)
      names.insert_range(sourceNames(op->getLoc()));
  });
  if (auto loc = dyn_cast<FusedLocWith<ArrayAttr>>(function.getLoc()))
    for (Attribute folded : loc.getMetadata())
      if (auto name = dyn_cast<StringAttr>(folded))
        names.insert(name.getValue());
  for (StringRef entry : entries) {
    auto pattern = patterns.find(entry);
    if (!entry.starts_with(kTypePrefix) && !names.contains(entry) &&
        (pattern == patterns.end() ||
         llvm::none_of(names.keys(), [&](StringRef name) {
           return pattern->getValue().match(name);
         })))
      return emitError(function.getLoc())
             << "--keep-dtype names '" << entry
             << "', but the model has no such node";
  }
  return success();
}

void KeptNodes::mark(func::FuncOp function) const {
  for (KernelOpInterface op : function.getOps<KernelOpInterface>())
    if (!op.getKernelAttr() && contains(op))
      setPrecision(op, Precision::Kept);
}
