#include "TuningFiles.h"

#include "Dialect/IR/Tuning.h"
#include "Translate/ByteOrderMark.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace tbe;
namespace json = llvm::json;

namespace {
/// An entry of a JSON file, under two keys. `group` is in lower case.
struct Entry {
  std::string group, key;
  json::Value value;
};

struct File {
  Location at(unsigned line = 0) const {
    return FileLineColLoc::get(context, path, line, line == 0 ? 0 : 1);
  }
  FailureOr<std::string> read() const;
  /// In order. `groups` are the keys that the root may have, in any case.
  FailureOr<std::vector<Entry>> parse(StringRef text,
                                      ArrayRef<StringRef> groups) const;
  FailureOr<std::vector<Entry>> entriesOf(const json::Value &root,
                                          ArrayRef<StringRef> groups) const;

  MLIRContext *context;
  StringRef path;
};
} // namespace

FailureOr<std::string> File::read() const {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return emitError(UnknownLoc::get(context))
           << "cannot read '" << path << "': " << buffer.getError().message();
  StringRef text = (*buffer)->getBuffer();
  if (failed(skipByteOrderMark(text, at())))
    return failure();
  return text.str();
}

FailureOr<std::vector<Entry>> File::parse(StringRef text,
                                          ArrayRef<StringRef> groups) const {
  // The parser recurses.
  constexpr size_t kMostBrackets = 256;
  if (text.count('{') + text.count('[') > kMostBrackets)
    return emitError(at(),
                     "this has far more objects and lists than the format has");
  llvm::Expected<json::Value> root = json::parse(text);
  if (!root)
    return emitError(at(), "this is not JSON: ") << toString(root.takeError());
  return entriesOf(*root, groups);
}

FailureOr<std::vector<Entry>>
File::entriesOf(const json::Value &root, ArrayRef<StringRef> groups) const {
  auto expected = [&] {
    return emitError(at()) << "expected an object for \""
                           << llvm::join(groups, "\" or \"") << "\"";
  };
  if (!root.getAsObject())
    return expected();
  std::vector<Entry> entries;
  for (const auto *group : json::sortedElements(*root.getAsObject())) {
    StringRef name = StringRef(group->first).trim();
    if (!group->second.getAsObject() ||
        llvm::none_of(groups, [&](StringRef known) {
          return known.equals_insensitive(name);
        }))
      return expected() << ", but found \"" << name << "\"";
    for (const auto *entry : json::sortedElements(*group->second.getAsObject()))
      entries.push_back(
          {name.lower(), StringRef(entry->first).trim().str(), entry->second});
  }
  return entries;
}

static LogicalResult readMixlist(const File &file, ModuleOp module,
                                 const Target &target) {
  FailureOr<std::string> text = file.read();
  if (failed(text))
    return failure();
  FailureOr<std::vector<Entry>> entries =
      file.parse(*text, {"black-list", "white-list", "gray-list"});
  if (failed(entries))
    return failure();
  std::map<std::string, PrecisionList> added, removed;
  for (const Entry &entry : *entries) {
    bool adds = StringRef(entry.key).equals_insensitive("to-add");
    std::vector<std::string> types;
    if (json::Path::Root place;
        (!adds && !StringRef(entry.key).equals_insensitive("to-remove")) ||
        !json::fromJSON(entry.value, types, place))
      return emitError(file.at())
             << "\"" << entry.key << "\" of \"" << entry.group
             << "\" must be \"to-add\" or \"to-remove\", with a list of "
                "operator types";
    PrecisionList list = entry.group[0] == 'b'   ? PrecisionList::Black
                         : entry.group[0] == 'w' ? PrecisionList::White
                                                 : PrecisionList::Grey;
    for (StringRef given : types) {
      std::string type = given.trim().str();
      if (type.empty())
        continue;
      if (target.op(type).aiCoreKernels.empty())
        emitWarning(file.at())
            << "no operator '" << type << "' is launched on the AI Core of "
            << target.chip().name << ", so its entry changes nothing";
      if (!adds && target.op(type).precision == list)
        removed[type] = PrecisionList::Grey;
      if (adds && added.try_emplace(type, list).first->second != list)
        return emitError(file.at()) << "'" << type << "' is added to two lists";
    }
  }
  added.merge(removed);
  // A norm may take in the sum before it.
  for (std::string norm : {"LayerNorm", "RmsNorm"})
    if (auto found = added.find(norm); found != added.end())
      added.try_emplace("Add" + norm, found->second);
  NamedAttrList lists;
  for (const auto &[type, list] : added)
    lists.set(type, StringAttr::get(file.context,
                                    kListNames[static_cast<size_t>(list)]));
  module->setAttr(kMixlistAttr, lists.getDictionary(file.context));
  return success();
}

namespace {
class Switches {
public:
  Switches(const File &file, const Target &target)
      : file(file), target(target) {}

  LogicalResult read(ModuleOp module);

private:
  LogicalResult readJson(StringRef text);
  LogicalResult readLines(StringRef text);
  LogicalResult set(StringRef name, StringRef state, bool mayBeOurs,
                    Location loc);

  const File &file;
  const Target &target;
  NamedAttrList own;
  /// Those of GE's that are off.
  SmallVector<std::string> others;
};
} // namespace

LogicalResult Switches::set(StringRef name, StringRef state, bool mayBeOurs,
                            Location loc) {
  bool isOn = state.equals_insensitive("on");
  if (name.empty() || (!isOn && !state.equals_insensitive("off")))
    return emitError(loc)
           << "expected the name of a fusion and on or off, but found '" << name
           << "' and '" << state << "'";
  // GE has two passes for what is one here.
  constexpr StringRef kAutomatic = "automaticubfusion";
  std::string key = name.equals_insensitive("TbeEltwiseFusionPass")
                        ? kAutomatic.str()
                        : name.lower();
  if (!mayBeOurs ||
      (key != kAllFusions && key != kAutomatic &&
       llvm::none_of(target.fusionRules(), [&](const FusionRule &rule) {
         return name.equals_insensitive(rule.name);
       }))) {
    if (!isOn)
      others.push_back(name.str());
  } else if (!isOn || !own.get(key)) {
    own.set(key, BoolAttr::get(file.context, isOn));
  }
  return success();
}

LogicalResult Switches::readJson(StringRef text) {
  FailureOr<std::vector<Entry>> groups = file.parse(text, {"Switch"});
  if (failed(groups))
    return failure();
  for (const Entry &group : *groups) {
    FailureOr<std::vector<Entry>> entries = file.entriesOf(
        json::Object{{group.key, group.value}}, {"GraphFusion", "UBFusion"});
    if (failed(entries))
      return failure();
    for (const Entry &entry : *entries) {
      std::string spelled = llvm::formatv("{0}", entry.value);
      if (failed(set(entry.key,
                     entry.value.getAsString().value_or(spelled).trim(),
                     entry.group == "ubfusion", file.at())))
        return failure();
    }
  }
  return success();
}

LogicalResult Switches::readLines(StringRef text) {
  unsigned number = 0;
  for (StringRef line : llvm::split(text, text.contains('\n') ? '\n' : '\r')) {
    ++number;
    line = line.split('#').first.trim();
    auto [name, state] = line.split(':');
    if (!line.empty() && failed(set(name.trim(), state.trim(),
                                    /*mayBeOurs=*/true, file.at(number))))
      return failure();
  }
  return success();
}

LogicalResult Switches::read(ModuleOp module) {
  FailureOr<std::string> text = file.read();
  if (failed(text) ||
      failed(StringRef(*text).ltrim().starts_with("{") ? readJson(*text)
                                                       : readLines(*text)))
    return failure();
  if (!others.empty())
    emitRemark(file.at()) << "these switches are for fusions of GE's that do "
                             "not run here, and change nothing: "
                          << llvm::join(others, ", ");
  module->setAttr(kFusionSwitchesAttr, own.getDictionary(file.context));
  return success();
}

static LogicalResult readTuning(ModuleOp module,
                                const PipelineOptions &options) {
  FailureOr<Target> target = lookupTarget(module);
  if (failed(target))
    return failure();
  if (PrecisionMode mode = options.formats.precisionMode;
      !options.mixlist.empty() && mode != PrecisionMode::AllowMixPrecision &&
      mode != PrecisionMode::AllowMixPrecisionBf16)
    return emitError(
        module.getLoc(),
        "--modify-mixlist takes effect only with a mixed mode, such as "
        "--precision-mode=allow_mix_precision");
  File mixlist{module.getContext(), options.mixlist},
      switches{module.getContext(), options.fusionSwitches};
  return failure((!mixlist.path.empty() &&
                  failed(readMixlist(mixlist, module, *target))) ||
                 (!switches.path.empty() &&
                  failed(Switches(switches, *target).read(module))));
}

namespace {
struct ReadTuningPass : PassWrapper<ReadTuningPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReadTuningPass)
  explicit ReadTuningPass(PipelineOptions given) : given(std::move(given)) {}

  void runOnOperation() override {
    if (failed(readTuning(getOperation(), given)))
      signalPassFailure();
  }

  PipelineOptions given;
};
} // namespace

std::unique_ptr<Pass>
tbe::createReadTuningPass(const PipelineOptions &options) {
  return std::make_unique<ReadTuningPass>(options);
}
