// Answers questions about storage shapes, and converts dumps. It uses no LLVM,
// so that it starts at once and can be copied to a device's host.

#include "Files/StagedFile.h"
#include "tbe/Layout/Array.h"
#include "tbe/Layout/Pack.h"
#include "tbe/Target/Chip.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

#include <algorithm>
#include <getopt.h>
#include <iostream>
#include <map>

using namespace tbe;

static constexpr char kUsage[] =
    R"(Usage: tbe-layout --from=FORMAT --to=FORMAT --shape=DIMS [options]
       tbe-layout --from=FORMAT --to=FORMAT IN.npy -o OUT.npy [options]

Prints the storage shape of a tensor, or converts an array to or from storage.

  --shape=1x3x?x224     the origin shape; needed too when IN.npy is in storage
  --range=1:1,3:3,1:?,224:224
                        bounds on it; the storage range is a second line
  --dtype=float16       decides C0; by default the array's, or else float16
  --soc-version=NAME    the chip that C0 comes from (default: Ascend910B2)
  --c0=N                the tile width, if it is not the chip's
  --groups=N            the convolution groups of a filter
  --axes=NC             the axes that the dims of a low-rank tensor stand for
  --input-size=N, --hidden-size=N, --state-size=N
                        the sizes that the RNN formats need
)";

namespace {
struct Flags {
  std::map<std::string, std::string> values;
  std::vector<std::string> files;

  bool has(const std::string &name) const { return values.contains(name); }

  std::string get(const std::string &name,
                  const std::string &fallback = "") const {
    return has(name) ? values.at(name) : fallback;
  }

  absl::StatusOr<std::optional<int64_t>> number(const std::string &name) const {
    int64_t value = 0;
    if (has(name) && !absl::SimpleAtoi(get(name), &value))
      return invalid("--", name, " is '", get(name), "', not a number");
    return has(name) ? std::optional(value) : std::nullopt;
  }

  absl::StatusOr<Format> format(const std::string &name) const {
    if (std::optional<Format> parsed = parseFormat(get(name)))
      return *parsed;
    return has(name)
               ? invalid("--", name, ": CANN has no format '", get(name), "'")
               : invalid("--", name, " is missing; see --help");
  }

  absl::StatusOr<Shape> shape() const {
    absl::StatusOr<Shape> parsed = parseShape(get("shape"));
    return parsed.ok() ? parsed
                       : invalid("--shape: ", parsed.status().message());
  }
};
} // namespace

/// Empty after getopt has reported a mistake.
static std::optional<Flags> parseFlags(int argc, char **argv) {
  for (char *argument : absl::MakeSpan(argv, argc))
    if (std::string_view text = argument; text.starts_with("--"))
      std::replace(argument, argument + std::min(text.size(), text.find('=')),
                   '_', '-');
  std::vector<option> options = {{"help", no_argument, nullptr, 0}};
  for (const char *name :
       {"from", "to", "shape", "range", "dtype", "soc-version", "c0", "groups",
        "axes", "input-size", "hidden-size", "state-size"})
    options.push_back({name, required_argument, nullptr, 0});
  options.emplace_back();

  Flags flags;
  int index = 0;
  for (int code = 0;
       (code = getopt_long(argc, argv, "o:", options.data(), &index)) != -1;) {
    if (code == '?')
      return std::nullopt;
    flags.values[code == 'o' ? "o" : options[index].name] =
        optarg ? optarg : "";
  }
  flags.files.assign(argv + optind, argv + argc);
  return flags;
}

static absl::StatusOr<Layout> layoutOf(const Flags &flags, Format origin,
                                       Format storage, DataType dtype) {
  TBE_ASSIGN_OR_RETURN(Chip chip,
                       Chip::find(flags.get("soc-version", "Ascend910B2")));
  Layout layout{.origin = origin,
                .storage = storage,
                .axes = absl::AsciiStrToUpper(flags.get("axes"))};
  TBE_ASSIGN_OR_RETURN(layout.c0, flags.number("c0"));
  if (!layout.c0 && takesC0(storage) && origin != storage)
    layout.c0 = chip.c0(dtype);
  TBE_ASSIGN_OR_RETURN(std::optional<int64_t> groups, flags.number("groups"));
  // As CANN's sub-format, 0 means ungrouped too.
  layout.groups = groups.value_or(0) == 0 ? 1 : groups.value_or(0);
  TBE_ASSIGN_OR_RETURN(std::optional<int64_t> input,
                       flags.number("input-size"));
  TBE_ASSIGN_OR_RETURN(std::optional<int64_t> hidden,
                       flags.number("hidden-size"));
  TBE_ASSIGN_OR_RETURN(std::optional<int64_t> state,
                       flags.number("state-size"));
  if (input || hidden || state)
    layout.rnn = RnnSizes{input.value_or(1), hidden.value_or(1), state};
  return layout;
}

static absl::StatusOr<DataType> dataTypeOf(const Flags &flags,
                                           DataType fallback) {
  if (std::optional<DataType> dtype = parseDataType(flags.get("dtype"));
      dtype || !flags.has("dtype"))
    return dtype.value_or(fallback);
  return invalid("--dtype: CANN has no data type '", flags.get("dtype"), "'");
}

static absl::Status printShape(const Flags &flags, Format from, Format to) {
  if (!flags.has("shape"))
    return invalid("give --shape, or a .npy file to convert; see --help");
  if (!isOriginFormat(from) && from != to)
    return invalid(
        "--from is ", from,
        ", whose padding hides the origin shape; give the origin format there");
  TBE_ASSIGN_OR_RETURN(DataType dtype, dataTypeOf(flags, DataType::Float16));
  TBE_ASSIGN_OR_RETURN(Layout layout, layoutOf(flags, from, to, dtype));
  TBE_ASSIGN_OR_RETURN(Shape shape, flags.shape());
  TBE_ASSIGN_OR_RETURN(Shape storage, storageShape(layout, shape));
  if (isStatic(storage) && bitWidth(dtype) != 0)
    TBE_RETURN_IF_ERROR(byteSize(storage, dtype).status());
  std::string answer = stringifyShape(storage) + "\n";
  if (flags.has("range")) {
    TBE_ASSIGN_OR_RETURN(ShapeRange range, parseRange(flags.get("range")));
    TBE_RETURN_IF_ERROR(verifyRange(shape, range));
    TBE_ASSIGN_OR_RETURN(ShapeRange bounds, storageRange(layout, range));
    answer += stringifyRange(bounds) + "\n";
  }
  std::cout << answer;
  return absl::OkStatus();
}

/// A dump may be flat. Any other shape must be the expected one.
static absl::Status checkArray(const Array &array, ShapeRef expected,
                               DataType dtype) {
  TBE_ASSIGN_OR_RETURN(int64_t bytes, byteSize(expected, dtype));
  if (std::ssize(array.bytes) != bytes ||
      (array.shape.size() != 1 && array.shape != expected))
    return invalid("the array has the shape ", stringifyShape(array.shape),
                   ", but the flags describe ", stringifyShape(expected));
  return absl::OkStatus();
}

static absl::Status convert(const Flags &flags, Format from, Format to) {
  bool packs = isOriginFormat(from);
  if (flags.files.size() != 1 || !flags.has("o"))
    return invalid("give one .npy file, and -o for the result");
  if (flags.has("range"))
    return invalid("--range has no effect on an array");
  if (isOneOf(flags.get("o"), flags.files))
    return invalid("cannot write '", flags.get("o"), "': it is the input");
  if (!packs && !isOriginFormat(to))
    return invalid("one of --from and --to must be an origin format; convert "
                   "in two steps");
  if (!packs && !flags.has("shape"))
    return invalid("give the origin shape with --shape, since the padding of ",
                   from, " hides it");
  TBE_ASSIGN_OR_RETURN(Array input, readNpy(flags.files.front()));
  TBE_ASSIGN_OR_RETURN(DataType dtype, dataTypeOf(flags, input.dtype));
  // NumPy lacks some types, so their dumps come as integers of the same width.
  if (bitWidth(dtype) != bitWidth(input.dtype))
    return invalid("--dtype is ", dtype, ", but the array holds ", input.dtype);
  TBE_ASSIGN_OR_RETURN(Layout layout, layoutOf(flags, packs ? from : to, packs ? to : from, dtype));
  if (!packs && layout.c0 && !flags.has("c0") && input.shape.size() > 1 &&
      from != Format::ND_RNN_BIAS)
    layout.c0 = input.shape.back();
  TBE_ASSIGN_OR_RETURN(Shape shape, flags.has("shape") ? flags.shape() : input.shape);
  TBE_ASSIGN_OR_RETURN(Shape storage, storageShape(layout, shape));
  TBE_RETURN_IF_ERROR(checkArray(input, packs ? shape : storage, dtype));
  TBE_ASSIGN_OR_RETURN(Array output, Array::zeros(input.dtype, packs ? storage : shape));
  TBE_RETURN_IF_ERROR((packs ? pack : unpack)(
      layout, shape, dtype, input.bytes.data(), output.bytes.data()));
  return writeNpy(flags.get("o"), output);
}

static absl::Status run(const Flags &flags) {
  if (flags.has("help")) {
    std::cout << kUsage;
    return absl::OkStatus();
  }
  TBE_ASSIGN_OR_RETURN(Format from, flags.format("from"));
  TBE_ASSIGN_OR_RETURN(Format to, flags.format("to"));
  return flags.files.empty() && !flags.has("o") ? printShape(flags, from, to)
                                                : convert(flags, from, to);
}

int main(int argc, char **argv) {
  TemporaryFolder::removeWithProgram();
  std::optional<Flags> flags = parseFlags(argc, argv);
  if (!flags)
    return 1;
  absl::Status status = run(*flags);
  if (!status.ok())
    std::cerr << "error: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
