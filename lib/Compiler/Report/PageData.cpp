#include "PageData.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tbe;

static void writeString(StringRef text, raw_ostream &os) {
  std::string mended;
  if (!llvm::json::isUTF8(text))
    text = mended = llvm::json::fixUTF8(text);
  os << '"';
  for (unsigned char c : text)
    if (c == '<' || c == '"' || c == '\\' || c < ' ')
      os << "\\u00" << llvm::hexdigit(c / 16) << llvm::hexdigit(c % 16);
    else
      os << c;
  os << '"';
}

template <typename Range>
static void writeList(const Range &numbers, raw_ostream &os) {
  llvm::interleave(numbers, os << '[', ",");
  os << ']';
}

namespace {
/// Numbers each different text, from 0.
struct Numbering {
  size_t operator()(StringRef text) {
    auto [known, isNew] = numbers.try_emplace(text, texts.size());
    if (isNew)
      texts.push_back(known->first());
    return known->second;
  }

  llvm::StringMap<size_t> numbers;
  std::vector<StringRef> texts;
};

class Writer {
public:
  Writer(const Outline &outline, const Layers &layers, const Causes &causes)
      : outline(outline), layers(layers), causes(causes) {}

  void write(raw_ostream &os);

private:
  size_t nameOf(StringRef name);
  size_t kindOf(const Step &step);
  void writeStep(size_t index, raw_ostream &os);

  const Outline &outline;
  const Layers &layers;
  const Causes &causes;
  Numbering strings, kinds;
  /// A name is an earlier one and a string. Name 0 is empty.
  DenseMap<StringRef, size_t> names;
  /// For each other name, how far back its start is, and its string.
  std::vector<size_t> nameParts;
};
} // namespace

size_t Writer::nameOf(StringRef name) {
  SmallVector<StringRef, 8> missing;
  size_t number = 0;
  while (!name.empty() && (number = names.lookup(name)) == 0) {
    missing.push_back(name);
    name = name.take_front(name.drop_back().find_last_of("/._ ") + 1);
    // A name of thousands of parts is not worth a hash of each start.
    if (constexpr size_t kMostParts = 32; missing.size() == kMostParts)
      name = "";
  }
  for (StringRef longer : llvm::reverse(missing)) {
    size_t next = names.size() + 1;
    nameParts.push_back(next - number);
    nameParts.push_back(strings(longer.drop_front(name.size())));
    names[name = longer] = number = next;
  }
  return number;
}

/// All that a step has in common with its twins in other layers.
size_t Writer::kindOf(const Step &step) {
  SmallString<128> text;
  llvm::raw_svector_ostream os(text);
  auto tensor = [&](Type type) { return strings(outline.spell(type)); };
  StringRef role = step.lead.role == Role::Input    ? "input"
                   : step.lead.role == Role::Output ? "output"
                   : !step.kernel                   ? "free"
                   : isConversion(step.lead.role)   ? "conversion"
                                                    : "kernel";
  os << '[' << strings(role) << ',' << strings(step.operators()) << ','
     << strings(step.lead.type) << ',' << tensor(step.result()) << ','
     << strings(stringifyFormat(formatOf(step.result()))) << ',';
  writeList(llvm::map_range(step.operands, tensor), os);

  SmallVector<size_t> converted, refused;
  for (const Diagram::Node &member : step.members) {
    bool converts = member.role == Role::TransData;
    const auto &byName = converts ? causes.ofConversions : causes.ofRefusals;
    SmallVector<size_t> &list = converts ? converted : refused;
    if (auto found = byName.find(member.name);
        found != byName.end() && member.role >= Role::TransData)
      for (const std::string &cause : found->second)
        if (size_t number = strings(cause); !llvm::is_contained(list, number))
          list.push_back(number);
  }
  writeList(converted, os << ',');
  writeList(refused, os << ',');

  auto nanoseconds = [](double microseconds) {
    return static_cast<uint64_t>(std::clamp(microseconds * 1e3, 0.0, 1e18));
  };
  if (const Report::Kernel *kernel = step.kernel) {
    os << ',' << strings(stringifyEngine(kernel->engine)) << ','
       << strings(kernel->backend) << ',' << kernel->ddrBytes << ','
       << nanoseconds(kernel->microseconds);
    if (kernel->measuredMicroseconds)
      os << ',' << nanoseconds(*kernel->measuredMicroseconds);
  }
  os << ']';
  return kinds(text);
}

/// Its kind, its layer, how far back its producers are, and its names.
void Writer::writeStep(size_t index, raw_ostream &os) {
  const Step &step = outline.steps[index];
  os << '[' << kindOf(step) << ',' << layers.layerOf[index] << ',';
  writeList(llvm::map_range(step.producers,
                            [&](size_t producer) -> int64_t {
                              return static_cast<int64_t>(index - producer);
                            }),
            os);
  os << ',' << nameOf(step.lead.name);
  if (step.kernel)
    for (StringRef name : llvm::split(step.kernel->source, ", "))
      if (name != step.lead.name)
        os << ',' << nameOf(name);
  os << ']';
}

void Writer::write(raw_ostream &os) {
  llvm::ListSeparator comma(",\n");
  auto list = [&](StringRef key, auto &&items, auto writeItem) {
    llvm::interleave(items, os << comma << '"' << key << "\":[", writeItem,
                     ",");
    os << ']';
  };
  os << '{';
  list("steps", llvm::seq(outline.steps.size()),
       [&](size_t index) { writeStep(index, os); });
  Numbering families;
  list("layers", layers.all, [&](const Layer &layer) {
    os << layer.parent << ',' << strings(layer.label) << ','
       << families(layer.family);
  });
  list("blocks", outline.diagram.blocks, [&](const Diagram::Block &block) {
    size_t first = outline.stepOf[block.writer];
    os << first << ',' << outline.stepOf[block.lastReader] - first << ','
       << block.offset << ',' << block.bytes << ','
       << strings(stringifyFormat(formatOf(block.tensor)));
  });
  list("kinds", kinds.texts, [&](StringRef kind) { os << kind; });
  list("names", nameParts, [&](size_t part) { os << part; });
  list("strings", strings.texts,
       [&](StringRef text) { writeString(text, os); });
  os << '}';
}

void tbe::writePageData(const Outline &outline, const Layers &layers,
                        const Causes &causes, raw_ostream &os) {
  Writer(outline, layers, causes).write(os);
}
