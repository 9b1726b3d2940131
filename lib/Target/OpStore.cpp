// Reads CANN's operator stores. docs/targets.md says which keys count.

#include "tbe/Target/OpStore.h"

#include "ChipStore.h"
#include "ConfigFile.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

#include <algorithm>
#include <filesystem>

using namespace tbe;
namespace fs = std::filesystem;

Selector OpInfo::selector() const {
  if (listsFormats || listsUnknownShapeFormats)
    return Selector::Table;
  return hasOwnRule ? Selector::Rule : pattern;
}

bool OpInfo::hasAiCoreKernel(absl::Span<const PortInfo> firstInputs,
                             PortInfo output) const {
  auto agree = [listed = selector() == Selector::Table](PortInfo a,
                                                        PortInfo b) {
    return a.dtype == b.dtype && (!listed || a.format == b.format);
  };
  return std::ranges::any_of(aiCoreKernels, [&](const KernelInfo &kernel) {
    size_t count = std::min(kernel.inputs.size(), firstInputs.size());
    return !kernel.outputs.empty() && agree(kernel.outputs[0], output) &&
           std::equal(firstInputs.begin(), firstInputs.begin() + count,
                      kernel.inputs.begin(), agree);
  });
}

namespace {
/// The parallel lists of one port.
struct Columns {
  std::string port;
  bool isInput;
  std::vector<DataType> dtypes;
  std::vector<Format> formats, unknownShapeFormats;
};

/// Reads the entry of one operator. Messages start with the key.
class EntryReader {
public:
  explicit EntryReader(const Section &keys) : keys(keys) {}
  absl::StatusOr<OpInfo> read();

private:
  std::vector<std::string> items(const std::string &key) const;
  template <typename T>
  absl::StatusOr<std::vector<T>>
  list(const std::string &key, std::optional<T> (*parse)(std::string_view),
       const char *kind) const;
  absl::StatusOr<std::optional<bool>> flag(const std::string &key) const;
  absl::Status readPorts(const std::string &side,
                         std::vector<ParameterInfo> &parameters);
  absl::Status readFlags();
  absl::Status checkLengths() const;
  void addKernels(bool unknownShape);

  const Section &keys;
  std::vector<Columns> ports;
  bool compilesStaticAsDynamic = false;
  OpInfo info;
};
} // namespace

std::vector<std::string> EntryReader::items(const std::string &key) const {
  const std::string *value = lookup(keys, key);
  if (!value || value->empty())
    return {};
  std::vector<std::string> parts = absl::StrSplit(*value, ',');
  for (std::string &part : parts)
    absl::StripAsciiWhitespace(&part);
  return parts;
}

template <typename T>
absl::StatusOr<std::vector<T>>
EntryReader::list(const std::string &key,
                  std::optional<T> (*parse)(std::string_view),
                  const char *kind) const {
  std::vector<T> values;
  for (const std::string &item : items(key)) {
    std::optional<T> value = parse(item);
    if (!value)
      return invalid(key, " lists '", item, "', which is no ", kind);
    values.push_back(*value);
  }
  return values;
}

absl::StatusOr<std::optional<bool>>
EntryReader::flag(const std::string &key) const {
  const std::string *value = lookup(keys, key);
  if (!value)
    return std::nullopt;
  if (!absl::EqualsIgnoreCase(*value, "true") &&
      !absl::EqualsIgnoreCase(*value, "false"))
    return invalid(key, " is '", *value, "'; use true or false");
  return absl::EqualsIgnoreCase(*value, "true");
}

absl::Status EntryReader::readPorts(const std::string &side,
                                    std::vector<ParameterInfo> &parameters) {
  auto countKeys = [&](const std::string &prefix) {
    return std::distance(keys.lower_bound(prefix + "0"),
                         keys.lower_bound(prefix + ":"));
  };
  for (int64_t unread = countKeys(side); unread > 0;) {
    std::string port = side + std::to_string(parameters.size());
    unread -= std::distance(keys.lower_bound(port + "."),
                            keys.lower_bound(port + "/"));
    const std::string *name = lookup(keys, port + ".name"),
                      *given = lookup(keys, port + ".paramType");
    if (!name || !given)
      return invalid(port, name ? ".paramType" : ".name", " is missing");
    std::string kind = absl::AsciiStrToLower(*given);
    if (kind != "required" && kind != "optional" && kind != "dynamic" &&
        kind != "reserved")
      return invalid(port, ".paramType is '", *given,
                     "'; use required, optional or dynamic");
    parameters.push_back(
        {*name, kind == "optional" || kind == "reserved", kind == "dynamic"});

    Columns &columns = ports.emplace_back(Columns{port, side == "input"});
    TBE_ASSIGN_OR_RETURN(columns.dtypes,
                         list(port + ".dtype", parseDataType, "data type"));
    TBE_ASSIGN_OR_RETURN(columns.formats,
                         list(port + ".format", parseFormat, "format"));
    TBE_ASSIGN_OR_RETURN(
        columns.unknownShapeFormats,
        list(port + ".unknownshape_format", parseFormat, "format"));
  }
  return absl::OkStatus();
}

absl::Status EntryReader::readFlags() {
  static const std::map<std::string, Selector> patterns = {
      {"", Selector::Table},
      {"rangeagnostic", Selector::Table},
      {"formatagnostic", Selector::Agnostic},
      {"broadcast", Selector::Broadcast},
      {"broadcastenhanced", Selector::Broadcast},
      {"reduce", Selector::Reduce},
      {"dynamic", Selector::Rule}};
  if (const std::string *name = lookup(keys, "op.pattern")) {
    auto pattern = patterns.find(absl::AsciiStrToLower(*name));
    if (pattern == patterns.end())
      return invalid("op.pattern is '", *name,
                     "'; use formatAgnostic, broadcast or reduce");
    info.pattern = pattern->second;
  }
  for (auto [key, field] :
       {std::pair{"dynamicFormat.flag", &info.hasOwnRule},
        {"heavyOp.flag", &info.heavy},
        {"dynamicCompileStatic.flag", &compilesStaticAsDynamic}}) {
    TBE_ASSIGN_OR_RETURN(std::optional<bool> value, flag(key));
    *field = value.value_or(false);
  }
  TBE_ASSIGN_OR_RETURN(std::optional<bool> white,
                       flag("precision_reduce.flag"));
  if (white)
    info.precision = *white ? PrecisionList::White : PrecisionList::Black;
  return absl::OkStatus();
}

absl::Status EntryReader::checkLengths() const {
  for (const Columns &columns : ports) {
    size_t rows = ports.front().dtypes.size();
    if (columns.dtypes.empty() && !info.hasOwnRule)
      return invalid(columns.port, ".dtype is missing");
    for (auto [key, size] :
         {std::pair{".dtype", columns.dtypes.size()},
          {".format", columns.formats.size()},
          {".unknownshape_format", columns.unknownShapeFormats.size()}})
      if (size != 0 && rows != 0 && size != rows)
        return invalid(columns.port, key, " has ", size, " entries, but ",
                       ports.front().port, ".dtype has ", rows);
  }
  return absl::OkStatus();
}

/// Position i of every list is row i, which NULL deletes.
void EntryReader::addKernels(bool unknownShape) {
  for (size_t row = 0; row < ports.front().dtypes.size(); ++row) {
    KernelInfo kernel;
    bool deleted = false;
    for (const Columns &columns : ports) {
      const std::vector<Format> &formats =
          unknownShape && !columns.unknownShapeFormats.empty()
              ? columns.unknownShapeFormats
              : columns.formats;
      Format format = formats.empty() ? Format::ND : formats[row];
      deleted |= format == Format::Null;
      (columns.isInput ? kernel.inputs : kernel.outputs)
          .push_back({columns.dtypes[row], format});
    }
    if (!deleted &&
        (!unknownShape || std::ranges::count(info.aiCoreKernels, kernel) == 0))
      info.aiCoreKernels.push_back(std::move(kernel));
  }
}

absl::StatusOr<OpInfo> EntryReader::read() {
  if (lookup(keys, "opInfo.engine")) {
    // CANN's own AI CPU stores misspell a type, so those are skipped.
    for (const char *key : {"input0.type", "dynamic_input0.type"})
      for (const std::string &name : items(key))
        if (std::optional<DataType> dtype = parseDataType(name))
          info.aiCpuTypes.push_back(*dtype);
    return std::move(info);
  }
  TBE_RETURN_IF_ERROR(readPorts("input", info.inputs));
  TBE_RETURN_IF_ERROR(readPorts("output", info.outputs));
  if (ports.empty())
    for (const auto &[key, value] : keys)
      if (!absl::StrContains(key, '.'))
        return invalid(key, " is no key of an operator store, whose keys look "
                            "like input0.name");
  TBE_RETURN_IF_ERROR(readFlags());
  TBE_RETURN_IF_ERROR(checkLengths());
  info.attributes = items("attr.list");
  auto anyHas = [&](auto list) {
    return std::ranges::any_of(ports, [&](const Columns &columns) {
      return !(columns.*list).empty();
    });
  };
  if (ports.empty() || std::ranges::any_of(ports, &std::vector<DataType>::empty,
                                           &Columns::dtypes))
    return std::move(info);

  // Static shapes take the dynamic kernels if the store says so, or has no
  // others.
  info.listsFormats = anyHas(&Columns::formats);
  info.listsUnknownShapeFormats =
      anyHas(&Columns::unknownShapeFormats) &&
      (compilesStaticAsDynamic ||
       (!info.listsFormats && info.selector() == Selector::Table));
  if (info.listsFormats || !info.listsUnknownShapeFormats)
    addKernels(/*unknownShape=*/false);
  if (info.listsUnknownShapeFormats)
    addKernels(/*unknownShape=*/true);
  return std::move(info);
}

/// `name`, spelt as the built-in operator of that name is, if there is one.
static std::string spellType(const std::string &name) {
  for (const auto &[type, info] : builtinOpStore())
    if (absl::EqualsIgnoreCase(type, name))
      return type;
  return name;
}

static absl::Status readFile(const fs::path &path, OpStore &store) {
  bool isIni = absl::EqualsIgnoreCase(path.extension().string(), ".ini");
  TBE_ASSIGN_OR_RETURN(Sections entries, isIni ? readIni(path) : readJsonSections(path));
  for (const auto &[name, keys] : entries) {
    std::string type = spellType(name);
    absl::StatusOr<OpInfo> info = EntryReader(keys).read();
    // CANN's in-place operators have no outputs, so only known ones can be told
    // to lack theirs.
    if (info.ok() && !info->inputs.empty() && info->outputs.empty() &&
        builtinOpStore().contains(type))
      info = invalid("output0.name is missing");
    if (!info.ok())
      return invalid(path.string(), ": operator '", type,
                     "': ", info.status().message());
    store[type].update(*std::move(info));
  }
  return absl::OkStatus();
}

void OpInfo::update(OpInfo newer) {
  aiCpuTypes.insert(aiCpuTypes.end(), newer.aiCpuTypes.begin(),
                    newer.aiCpuTypes.end());
  if (!newer.hasPrototype())
    return;
  // Its rule is Python, which the kernels that are known stand in for.
  if (newer.hasOwnRule && newer.aiCoreKernels.empty() && !newer.listsFormats)
    newer.aiCoreKernels = std::move(aiCoreKernels);
  newer.aiCpuTypes = std::move(aiCpuTypes);
  *this = std::move(newer);
}

/// CANN names a store aic-<store name>-ops-info.
static bool isForAnother(const Chip &chip, const fs::path &file) {
  std::string name = absl::AsciiStrToLower(file.filename().string());
  return name.starts_with("aic-ascend") &&
         !name.starts_with("aic-" + chip.storeName + "-");
}

static absl::StatusOr<OpStore> readFiles(const std::string &path,
                                         const Chip *chip) {
  std::vector<fs::path> files;
  std::error_code notFolder;
  for (const fs::directory_entry &entry :
       fs::directory_iterator(path, notFolder))
    if (std::string kind =
            absl::AsciiStrToLower(entry.path().extension().string());
        (kind == ".json" || kind == ".ini") &&
        !(chip && isForAnother(*chip, entry)))
      files.push_back(entry);
  if (notFolder)
    files.emplace_back(path);
  std::ranges::sort(files);

  OpStore store;
  for (const fs::path &file : files)
    TBE_RETURN_IF_ERROR(readFile(file, store));
  if (store.empty())
    return invalid(path, ": it describes no operator",
                   chip ? " for " + chip->name : "");
  return store;
}

absl::StatusOr<OpStore> tbe::readOpStore(const std::string &path) {
  return readFiles(path, nullptr);
}

absl::StatusOr<OpStore> tbe::readOpStoreFor(const Chip &chip,
                                            const std::string &path) {
  return readFiles(path, &chip);
}
