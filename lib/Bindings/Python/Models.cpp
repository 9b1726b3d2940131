// Compiling a model, and running what was compiled.

#include "Answers.h"
#include "Compiler/Atc/Command.h"
#include "tbe/Compiler/Graph.h"
#include "tbe/Execution/CompiledModel.h"
#include "tbe/Runtime/Generator.h"

using namespace tbe;
using namespace tbe::python;
using namespace nb::literals;

/// Paths come as bytes, since they need not be UTF-8.
static std::string toPath(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// Gives report.json and the messages. Without a folder, it only plans.
static nb::tuple
compileModel(const nb::bytes &source, bool isPath, std::string_view inputShapes,
             const std::optional<nb::bytes> &folder,
             const std::vector<std::pair<std::string, nb::bytes>> &flags) {
  std::vector<Command::Flag> given;
  given.reserve(flags.size());
  for (const auto &[name, value] : flags)
    given.emplace_back(name, toPath(value));
  Command command{std::string(inputShapes)};
  check(command.add(given));
  const auto &[shapes, options, outNodes] = command;
  llvm::StringRef model(source.c_str(), source.size());
  std::string target = folder ? toPath(*folder) : "", json;
  std::vector<Message> messages;
  {
    Unlocked unlocked;
    Result<Graph> loaded =
        isPath ? Graph::load(model, shapes, outNodes)
               : Graph::parse(model, "<bytes>", shapes, outNodes);
    messages = loaded.messages;
    Graph graph = check(std::move(loaded));
    Result<Report> report =
        folder ? graph.compile(target, options) : graph.plan(options);
    llvm::append_range(messages, report.messages);
    llvm::raw_string_ostream os(json);
    check(std::move(report)).printJson(os);
  }
  nb::list lines;
  for (const Message &message : messages)
    lines.append(toText(message.str()));
  return nb::make_tuple(json, lines);
}

static nb::list describePorts(absl::Span<const ModelPort> ports) {
  nb::list all;
  for (const ModelPort &port : ports)
    all.append(nb::make_tuple(toText(port.name), stringifyDataType(port.dtype),
                              toTuple(port.shape), toTuple(port.range),
                              stringifyFormat(port.storageFormat)));
  return all;
}

static Session openSession(const nb::bytes &folder, const nb::bytes &library,
                           int32_t device, const nb::bytes &config,
                           bool useBinaries) {
  std::string path = toPath(folder);
  ExecutionOptions options{
      toPath(library), {device, toPath(config)}, useBinaries};
  Unlocked unlocked;
  return check(check(CompiledModel::load(path)).open(options));
}

static void bindGenerator(nb::module_ &module) {
  using Tokens = std::vector<int64_t>;
  nb::class_<Generator>(module, "Generator")
      .def_prop_ro("batch_size", &Generator::batchSize)
      .def_prop_ro("length", &Generator::length)
      .def_prop_ro("capacity", &Generator::capacity)
      .def(
          "prefill",
          [](Generator &self, const Tokens &tokens, const Tokens &mask) {
            check(self.prefill(tokens, mask));
          },
          nb::call_guard<Unlocked>())
      .def(
          "step",
          [](Generator &self, const Tokens &tokens) {
            check(self.step(tokens));
          },
          nb::call_guard<Unlocked>())
      .def("reset", [](Generator &self) { check(self.reset()); })
      .def("logits", [](const Generator &self) {
        return check(TensorBuilder()
                         .shape({self.batchSize(), self.vocabularySize()})
                         .copy(self.logits()));
      });
}

void python::bindModels(nb::module_ &module) {
  module.def("compile", compileModel, "source"_a, "is_path"_a, "input_shape"_a,
             "folder"_a.none(), "flags"_a);
  module.def("open", openSession);
  bindGenerator(module);
  nb::class_<Session>(module, "Session")
      .def("entry",
           [](const Session &self, std::string_view name) {
             return check(self.entry(name));
           })
      .def(
          "reset_state", [](Session &self) { check(self.resetState()); },
          nb::call_guard<Unlocked>())
      .def("generator",
           [](const Session &self) { return check(Generator::create(self)); })
      .def("inputs",
           [](const Session &self) {
             return describePorts(self.signature().inputs);
           })
      .def("outputs",
           [](const Session &self) {
             return describePorts(self.signature().outputs);
           })
      .def(
          "run",
          [](Session &self, const std::vector<Tensor> &inputs) {
            return check(self.run(inputs));
          },
          nb::call_guard<Unlocked>());
}
