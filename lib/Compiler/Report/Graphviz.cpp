#include "Graphviz.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <csignal>

using namespace mlir;
using namespace tbe;

static constexpr unsigned kMostSeconds = 10;
static constexpr size_t kMostSpans = 5 * kStepsPerDrawing;

/// Names differ at their ends. Graphviz decodes entities before it reads the
/// backslash escapes of a label, so a backslash is doubled first.
static std::string label(StringRef text) {
  constexpr size_t kMostBytes = 28;
  std::string shown = text.size() > kMostBytes ? "..." : "";
  for (char c : text.take_back(kMostBytes))
    shown.append(c == '\\' ? 2 : 1, c);
  return escapeMarkup(shown);
}

static void writeNode(const Diagram::Node &node, size_t index,
                      raw_ostream &os) {
  os << "n" << index << " [fillcolor=\"" << colourOf(node.format)
     << "\" label=\"" << label(node.title) << "\\n"
     << label(node.source) << "\\n"
     << label(node.tensor) << "\"";
  if (node.kind == Diagram::Kind::Conversion)
    os << " color=\"#c0392b\" penwidth=2.5";
  if (node.kind == Diagram::Kind::Border)
    os << " style=\"filled,dashed\"";
  os << "]\n";
}

/// Graphviz routes an edge through every rank that it spans, which is most of
/// its work. So the longest edges, and those from earlier parts, start at a
/// stub.
static void writeEdges(const Diagram &diagram, size_t begin, size_t end,
                       raw_ostream &os) {
  std::vector<std::pair<size_t, size_t>> edges;
  for (size_t index : llvm::seq(begin, end))
    for (size_t producer : diagram.nodes[index].producers)
      edges.emplace_back(index - producer, index);
  llvm::sort(edges);
  size_t spans = 0;
  for (auto [span, index] : edges) {
    size_t producer = index - span;
    spans += producer >= begin ? span : 0;
    if (producer >= begin && spans <= kMostSpans)
      os << "n" << producer << " -> n" << index << "\n";
    else
      os << llvm::formatv("s{0}_{1} [shape=plain style=solid label=\"from "
                          "{2}\"] s{0}_{1} -> n{1}\n",
                          producer, index,
                          label(diagram.nodes[producer].source));
  }
}

/// The nodes from `begin` to `end`.
static void writePart(const Diagram &diagram, size_t begin, size_t end,
                      raw_ostream &os) {
  os << "digraph plan {\n"
        "graph [rankdir=LR ranksep=0.25 nodesep=0.2 bgcolor=transparent "
        "newrank=true nslimit=4 mclimit=0.5]\n"
        "node [shape=box style=filled color=\"#777777\" "
        "fontname=Helvetica fontsize=9 margin=0.06]\n"
        "edge [color=\"#777777\" arrowsize=0.6]\n";
  auto isMember = [&](size_t index) {
    return diagram.nodes[index].kind != Diagram::Kind::Border;
  };
  for (size_t first = begin, last = begin; first < end; first = last) {
    for (last = first + 1;
         last < end && isMember(first) && isMember(last) &&
         diagram.nodes[last].step == diagram.nodes[first].step;)
      ++last;
    bool isGroup = last - first > 1;
    if (isGroup)
      os << "subgraph cluster" << first
         << " {style=\"filled,rounded\" color=\"#555555\" "
            "fillcolor=\"#f6f6f2\" "
            "margin=5\n";
    for (size_t index : llvm::seq(first, last))
      writeNode(diagram.nodes[index], index, os);
    if (isGroup)
      os << "}\n";
  }
  writeEdges(diagram, begin, end, os);
  os << "}\n";
}

static void writeDot(const Diagram &diagram, raw_ostream &os) {
  auto partOf = [&](size_t index) {
    return diagram.nodes[index].step / kStepsPerDrawing;
  };
  for (size_t begin = 0, end = 0; begin < diagram.nodes.size(); begin = end) {
    while (end < diagram.nodes.size() && partOf(end) == partOf(begin))
      ++end;
    writePart(diagram, begin, end, os);
  }
}

static absl::Status cannotWrite(std::error_code error) {
  return absl::UnavailableError("cannot write a file for Graphviz: " +
                                error.message());
}

absl::Status Drawing::start(const Diagram &diagram) {
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName("dot");
  if (!program)
    return absl::NotFoundError(
        "Graphviz is not installed (no `dot` on the PATH)");
  for (std::optional<llvm::ToolOutputFile> *file : {&input, &output}) {
    SmallString<128> path;
    int descriptor = -1;
    if (std::error_code error = llvm::sys::fs::createTemporaryFile(
            "tbe-plan", "", descriptor, path))
      return cannotWrite(error);
    file->emplace(path, descriptor);
  }
  writeDot(diagram, input->os());
  input->os().close();
  if (std::error_code error = input->os().error()) {
    input->os().clear_error();
    return cannotWrite(error);
  }
  std::string reason;
  llvm::sys::ProcessInfo started =
      llvm::sys::ExecuteNoWait(*program, {"dot", "-Tsvg"}, std::nullopt,
                               {StringRef(input->getFilename()),
                                StringRef(output->getFilename()), StringRef()},
                               /*MemoryLimit=*/0, &reason);
  if (started.Pid == llvm::sys::ProcessInfo::InvalidPid)
    return absl::UnavailableError("Graphviz did not start: " + reason);
  process = started;
  return absl::OkStatus();
}

Drawing::~Drawing() {
  if (!process)
    return;
  kill(process->Pid, SIGKILL);
  llvm::sys::Wait(*process, std::nullopt);
}

absl::StatusOr<std::vector<std::string>> Drawing::finish() {
  if (!process)
    return status;
  int code = llvm::sys::Wait(*process, kMostSeconds).ReturnCode;
  process.reset();
  auto svg = llvm::MemoryBuffer::getFile(output->getFilename());
  if (code != 0 || !svg)
    return absl::UnavailableError("Graphviz failed, or took more than " +
                                  std::to_string(kMostSeconds) + " seconds");
  std::vector<std::string> parts;
  for (StringRef document : llvm::split((*svg)->getBuffer(), "</svg>"))
    if (size_t start = document.find("<svg"); start != StringRef::npos)
      parts.push_back((document.drop_front(start) + "</svg>").str());
  return parts;
}
