#include "tbe/Compiler/Compiler.h"

#include "Compiler/Folder/Artifacts.h"
#include "Compiler/Folder/OwnFiles.h"
#include "Compiler/Report/HtmlReport.h"
#include "Compiler/Report/Measured.h"
#include "Planning.h"
#include "Runtime/ModelFolder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace tbe;

FailureOr<Report> tbe::plan(ModuleOp module, const PipelineOptions &options) {
  CompileOptions planOnly{options};
  planOnly.planOnly = true;
  FailureOr<Plan> plan = decide(module, planOnly);
  if (failed(plan))
    return failure();
  return std::move(plan->report);
}

std::vector<std::string> tbe::inputFiles(ModuleOp module,
                                         const CompileOptions &options) {
  std::vector<std::string> paths = options.otherInputs;
  llvm::append_range(paths, options.calibration.inputs);
  llvm::append_range(paths, options.target.opInfo);
  paths.push_back(options.target.platformConfig);
  paths.insert(paths.end(),
               {options.aippConfig, options.mixlist, options.fusionSwitches,
                options.profile, options.target.timeFigures});
  if (auto file = module.getLoc()->findInstanceOf<FileLineColLoc>())
    paths.push_back(file.getFilename().str());
  // The importer lists the model's external data there.
  if (auto loc = dyn_cast<FusedLocWith<ArrayAttr>>(module.getLoc()))
    for (Attribute entry : loc.getMetadata())
      if (auto path = dyn_cast<StringAttr>(entry))
        paths.push_back(path.str());
  return paths;
}

static LogicalResult checkOutputOptions(const CompileOptions &options,
                                        Location loc) {
  if (!llvm::all_of(options.modelName,
                    [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return emitError(loc) << "--model-name is '" << options.modelName
                          << "', but a symbol has only letters, digits and '_'";
  if (options.planOnly && options.hostCpu != HostCpu::Native)
    return emitError(
        loc,
        "--host-env-cpu has no effect with --plan-only, which writes no code");
  return success();
}

FailureOr<Report> tbe::compile(ModuleOp module, const CompileOptions &options,
                               StringRef folder) {
  if (failed(checkOutputOptions(options, UnknownLoc::get(module.getContext()))))
    return failure();
  std::vector<std::string> inputs = inputFiles(module, options);
  absl::StatusOr<Profile> profile =
      options.profile.empty() ? Profile() : readProfile(options.profile);
  if (!profile.ok())
    return emitError(UnknownLoc::get(module.getContext()))
           << messageOf(profile.status());
  for (const std::string &warning : profile->warnings)
    emitWarning(UnknownLoc::get(module.getContext()), warning);
  FailureOr<Plan> plan = decide(module, options);
  if (failed(plan))
    return failure();
  auto &[report, diagrams] = *plan;
  if (!profile->kernels.empty())
    addProfile(report, profile->kernels, *lookupTarget(module));

  // The function is gone once the program is written.
  func::FuncOp function = *module.getOps<func::FuncOp>().begin();
  if (!options.modelName.empty())
    function.setName(options.modelName);
  for (auto [index, other] :
       llvm::drop_begin(llvm::enumerate(module.getOps<func::FuncOp>())))
    other.setName((function.getName() + "." + Twine(index)).str());
  StringRef name = function.getName();
  announce(options, "writing the folder");
  StagedFolder staged(folder, UnknownLoc::get(module.getContext()));
  ProgramWriter program(staged);
  if (failed(staged.open()) ||
      (!options.planOnly &&
       failed(program.start(function, report.socVersion, options.hostCpu))))
    return failure();
  auto json = [&](raw_ostream &os) {
    report.printJson(os);
    return success();
  };
  auto html = [&](raw_ostream &os) {
    writeHtmlReport(report, diagrams, options, name, os);
    return success();
  };
  auto kept = [&](raw_ostream &os) {
    report.printKeptNodes(os);
    return success();
  };
  if (failed(staged.addFile(folder::kReport, json)) ||
      (report.precisions.isCalibrated &&
       failed(staged.addFile(folder::kKeptNodes, kept))) ||
      (options.htmlReport &&
       failed(staged.addFile(folder::kHtmlReport, html))) ||
      (!options.planOnly && failed(program.finish())) ||
      failed(options.planOnly
                 ? staged.commit(findOwnReports, inputs, {folder::kReport})
                 : staged.commit(
                       findOwnFiles, inputs,
                       {folder::kReport, folder::kManifest, folder::kObject})))
    return failure();
  if (options.planOnly &&
      llvm::sys::fs::exists(folder + "/" + folder::kManifest))
    emitWarning(UnknownLoc::get(module.getContext()))
        << "'" << folder
        << "' still holds the model of an earlier compile, which the new "
           "reports do not describe";
  return std::move(report);
}
