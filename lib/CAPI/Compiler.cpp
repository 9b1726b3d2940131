#include "tbe/CAPI/Compiler.h"

#include "Compiler/Atc/Command.h"
#include "tbe/Compiler/Graph.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <mutex>

using namespace tbe;
using llvm::StringRef;
namespace json = llvm::json;

struct TbeGraph {
  Graph graph;
  /// Gears stand for its -1.
  std::string inputShapes;
  std::mutex mutex;
};

struct TbeAnswer {
  explicit TbeAnswer(Result<std::string> given) : result(std::move(given)) {
    for (const Message &message : result.messages)
      formatted.push_back(message.str());
    for (auto [message, line] : llvm::zip_equal(result.messages, formatted))
      messages.push_back({static_cast<int32_t>(message.severity), line.c_str(),
                          message.text.c_str(), message.node.c_str(),
                          message.file.c_str(), message.line, message.column});
  }

  Result<std::string> result;
  std::vector<std::string> formatted;
  std::vector<TbeMessage> messages;
};

using Severity = mlir::DiagnosticSeverity;
static_assert(TbeSeverityNote == static_cast<int>(Severity::Note) &&
              TbeSeverityWarning == static_cast<int>(Severity::Warning) &&
              TbeSeverityError == static_cast<int>(Severity::Error) &&
              TbeSeverityRemark == static_cast<int>(Severity::Remark));

const char *tbeAnswerJson(const TbeAnswer *answer) {
  return answer->result ? answer->result->c_str() : nullptr;
}

const TbeMessage *tbeAnswerMessage(const TbeAnswer *answer, size_t index) {
  return index < answer->messages.size() ? &answer->messages[index] : nullptr;
}

void tbeAnswerDestroy(TbeAnswer *answer) { delete answer; }

static TbeAnswer *refuse(std::string text) {
  return new TbeAnswer({std::nullopt, {{Severity::Error, std::move(text)}}});
}

static json::Value text(const std::string &value) {
  return json::isUTF8(value) ? value : json::fixUTF8(value);
}

static std::string spellJson(const json::Value &value) {
  return llvm::formatv("{0:2}", value);
}

static json::Array describe(llvm::ArrayRef<KernelFormats::Operand> operands) {
  json::Array all;
  for (const KernelFormats::Operand &operand : operands)
    all.push_back(json::Object{
        {"dtype", StringRef(stringifyDataType(operand.dtype))},
        {"origin_format", StringRef(stringifyFormat(operand.layout.origin))},
        {"storage_format", StringRef(stringifyFormat(operand.layout.storage))},
        {"groups", operand.layout.groups},
        {"shape", json::Array(operand.shape)},
        {"storage_shape", json::Array(operand.storageShape)}});
  return all;
}

static std::string spellJson(const std::vector<KernelFormats> &kernels) {
  json::Array all;
  for (const KernelFormats &kernel : kernels)
    all.push_back(json::Object{{"node", text(kernel.node)},
                               {"type", text(kernel.type)},
                               {"engine", stringifyEngine(kernel.engine)},
                               {"inputs", describe(kernel.inputs)},
                               {"outputs", describe(kernel.outputs)}});
  return spellJson(json::Value(std::move(all)));
}

static std::string spellJson(const FusionAnswer &answer) {
  json::Array broken;
  for (const FusionAnswer::BrokenRule &rule : answer.broken)
    broken.push_back(json::Object{{"node", text(rule.node)},
                                  {"rule", rule.rule},
                                  {"reason", text(rule.reason)}});
  return spellJson(json::Object{{"legal", answer.isLegal()},
                                {"pattern", text(answer.pattern)},
                                {"broken", std::move(broken)}});
}

static std::string spellJson(const Report &report) {
  std::string json;
  llvm::raw_string_ostream os(json);
  report.printJson(os);
  return json;
}

static TbeAnswer *keep(Result<Graph> loaded, StringRef inputShapes,
                       TbeGraph **graph) {
  if (loaded)
    *graph = new TbeGraph{std::move(*loaded), inputShapes.str()};
  return new TbeAnswer({*graph ? std::optional("{}") : std::nullopt,
                        std::move(loaded.messages)});
}

TbeAnswer *tbeGraphLoad(const char *path, const char *inputShapes,
                        TbeGraph **graph) {
  return tbeGraphLoadCut(path, inputShapes, nullptr, graph);
}

TbeAnswer *tbeGraphLoadCut(const char *path, const char *inputShapes,
                           const char *outNodes, TbeGraph **graph) {
  if (graph)
    *graph = nullptr;
  if (!path || !graph)
    return refuse("the path and the place for the graph must not be null");
  return keep(Graph::load(path, inputShapes, outNodes), inputShapes, graph);
}

TbeAnswer *tbeGraphParse(const void *contents, size_t bytes, const char *name,
                         const char *inputShapes, TbeGraph **graph) {
  if (graph)
    *graph = nullptr;
  if (!contents || !name || !graph)
    return refuse("the contents, the name and the place for the graph must not "
                  "be null");
  return keep(Graph::parse({static_cast<const char *>(contents), bytes}, name,
                           inputShapes),
              inputShapes, graph);
}

void tbeGraphDestroy(TbeGraph *graph) { delete graph; }

static std::vector<std::string> listOf(const char *const *entries) {
  std::vector<std::string> list;
  for (; entries && *entries; ++entries)
    list.emplace_back(*entries);
  return list;
}

template <typename Question>
static TbeAnswer *ask(TbeGraph *graph, const char *const *flags,
                      Question question) {
  if (!graph)
    return refuse("the graph is null");
  std::vector<Command::Flag> given;
  for (StringRef flag : listOf(flags))
    given.emplace_back(flag.split('='));
  Command command{graph->inputShapes};
  if (absl::Status status = command.add(given); !status.ok())
    return refuse(messageOf(status));
  if (!command.outNodes.empty() || (command.options.gears.empty() &&
                                    command.inputShape != graph->inputShapes))
    return refuse("shapes and out-nodes take effect as the model is read; give "
                  "them to tbeGraphLoadCut");
  std::scoped_lock lock(graph->mutex);
  auto result = question(graph->graph, command.options);
  return new TbeAnswer(
      {result ? std::optional(spellJson(*result)) : std::nullopt,
       std::move(result.messages)});
}

TbeAnswer *tbeGraphInferFormats(TbeGraph *graph, const char *const *options) {
  return ask(graph, options, std::mem_fn(&Graph::inferFormats));
}

TbeAnswer *tbeGraphCheckFusion(TbeGraph *graph, const char *const *nodes,
                               const char *const *options) {
  return ask(graph, options,
             [&](const Graph &model, const CompileOptions &chosen) {
               return model.checkFusion(listOf(nodes), chosen);
             });
}

TbeAnswer *tbeGraphPlan(TbeGraph *graph, const char *const *options) {
  return ask(graph, options, std::mem_fn(&Graph::plan));
}

TbeAnswer *tbeGraphCompile(TbeGraph *graph, const char *folder,
                           const char *const *options) {
  if (!folder)
    return refuse("the folder is null");
  return ask(graph, options,
             [&](const Graph &model, const CompileOptions &chosen) {
               return model.compile(folder, chosen);
             });
}
