#include "Artifacts.h"

#include "Analysis/Concurrency.h"
#include "Dialect/IR/KernelSource.h"
#include "Dialect/IR/Limits.h"
#include "Runtime/Digest.h"
#include "Runtime/ModelFolder.h"
#include "Transforms/ConstantBudget.h"
#include "Transforms/Constants.h"
#include "tbe/Conversion/Passes.h"
#include "tbe/Runtime/Model.h"
#include "tbe/Translate/OpJson.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tbe;

FailureOr<int64_t> tbe::measureWeights(func::FuncOp function) {
  int64_t bytes = 0;
  ConstantBudget budget;
  for (WeightsOp weights : function.getOps<WeightsOp>()) {
    if (weights.getBytes() > kMaxTensorBytes)
      return emitError(weights.getLoc(), "the weights take ")
             << weights.getBytes() << " bytes, but the limit is "
             << kMaxTensorBytes;
    for (WeightOp weight : weights.getOps<WeightOp>())
      if (failed(budget.charge(weight.getValue())))
        return failure();
    bytes = std::max<int64_t>(bytes, weights.getBytes());
  }
  return bytes;
}

LogicalResult tbe::writeWeights(func::FuncOp function, raw_ostream &os,
                                FileDigests &digests) {
  Digest digest;
  auto write = [&](StringRef bytes) {
    digest.add(bytes);
    os << bytes;
  };
  const std::string zeros(1 << 16, '\0');
  auto fillTo = [&](uint64_t offset) {
    while (os.tell() < offset)
      write(StringRef(zeros).take_front(offset - os.tell()));
  };
  for (WeightsOp weights : function.getOps<WeightsOp>()) {
    auto all = llvm::to_vector(weights.getOps<WeightOp>());
    std::vector<FailureOr<ConstantBytes>> values(all.size());
    auto evaluate = [&](size_t index) -> LogicalResult {
      return values[index] = evaluateConstant(all[index].getValue());
    };
    auto append = [&](size_t index) {
      ConstantBytes value = std::move(*values[index]);
      fillTo(all[index].getOffset());
      write({reinterpret_cast<const char *>(value.bytes.data()),
             value.bytes.size()});
    };
    auto bytes = [&](size_t index) {
      return storageBytes(all[index].getValue());
    };
    if (failed(runConcurrently(function.getContext(),
                               {all.size(), evaluate, append, bytes})))
      return failure();
    fillTo(weights.getBytes());
    weights->setAttr(kWeightsDigestAttr,
                     Builder(weights).getI64IntegerAttr(digest.value()));
  }
  digests[folder::kWeights] = digest.value();
  return success();
}

void tbe::writeManifest(const FileDigests &digests, raw_ostream &os) {
  llvm::json::OStream json(os, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("version", int{TbeModelVersion});
    json.attributeObject("digests", [&] {
      for (const auto &[path, digest] : digests)
        json.attribute(path, llvm::utohexstr(digest, /*LowerCase=*/true,
                                             /*Width=*/16));
    });
  });
  os << "\n";
}

/// A name in quotes, without anything that could end a C comment.
static std::string quoteInComment(StringRef name) {
  std::string quoted = "\"";
  for (char c : name)
    quoted += llvm::isAlnum(c) || StringRef(" _.:-/").contains(c)
                  ? std::string(1, c)
                  : "\\x" + llvm::toHex(StringRef(&c, 1));
  return quoted + "\"";
}

void tbe::writeHeader(func::FuncOp function, StringRef socVersion,
                      raw_ostream &os) {
  os << "/* A model that tbe-compile compiled for " << socVersion << ".\n\n";
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    for (StringRef role : {TbeDialect::kInputAttr, TbeDialect::kOutputAttr})
      if (auto desc = function.getArgAttrOfType<TensorDescAttr>(index, role))
        os << llvm::formatv(
            "   {0,-6} {1}: {2} {3} {4}\n", role.split('.').second,
            quoteInComment(desc.getName() ? desc.getName().getValue() : ""),
            stringifyDataType(desc.getDataType()),
            stringifyShape(desc.getStorageShape().value_or(Shape())),
            stringifyFormat(desc.getStorageFormat()));
  // A declaration may repeat, so it needs no guard that could hide another's.
  os << llvm::formatv(R"(*/
#include "tbe/Runtime/Model.h"

#ifdef __cplusplus
extern "C" const TbeModel {0};
#else
extern const TbeModel {0};
#endif
)",
                      modelSymbol(function));
}

/// One launch for each kernel that can be built.
static FailureOr<SmallVector<LaunchOp>> findKernels(func::FuncOp function) {
  SmallVector<LaunchOp> launches, kernels;
  for (func::FuncOp entry : function->getBlock()->getOps<func::FuncOp>())
    llvm::append_range(launches, entry.getOps<LaunchOp>());
  llvm::StringMap<Operation *> owners;
  for (LaunchOp launch : launches) {
    // One of CANN's with dynamic shapes needs tiling data, which only CANN
    // makes.
    bool isOurs = isGenerated(launch);
    if (!launch.isGroup() || (!isOurs && !launch.getDims().empty()))
      continue;
    StringRef name = launch.getOpType();
    // Entry points that have the same kernel give it the same name.
    Operation *owner = std::exchange(owners[name], launch->getParentOp());
    if (owner && (isOurs || owner != launch->getParentOp()))
      continue;
    if (name.empty() ||
        !llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; }) ||
        owner)
      return launch.emitOpError("needs a name of its own, of letters, digits "
                                "and '_', for its binary");
    if (isOurs && !KernelSource::read(launch->getAttr(kSourceAttr)))
      return launch.emitOpError("has no source; run --tbe-generate-kernels "
                                "before --tbe-lower-to-launch");
    kernels.push_back(launch);
  }
  return kernels;
}

LogicalResult tbe::writeKernelRequests(func::FuncOp function,
                                       StagedFolder &staged,
                                       FileDigests &digests) {
  FailureOr<SmallVector<LaunchOp>> kernels = findKernels(function);
  if (failed(kernels) || failed(staged.addFolder(folder::kKernels)))
    return failure();
  auto write = [&](LaunchOp launch, StringRef suffix, StringRef text) {
    std::string path =
        (Twine(folder::kKernels) + "/" + launch.getOpType() + suffix).str();
    digests[path] = Digest::of(text);
    return staged.addFile(path, [&](raw_ostream &os) {
      os << text;
      return success();
    });
  };
  // Only this thread makes files, so that none appears while a signal's handler
  // removes them.
  constexpr size_t kMostHeld = 256;
  for (ArrayRef<LaunchOp> left = *kernels; !left.empty();
       left = left.drop_front(std::min(kMostHeld, left.size()))) {
    ArrayRef<LaunchOp> some = left.take_front(kMostHeld);
    std::vector<FailureOr<std::string>> requests(some.size());
    auto describe = [&](size_t index) -> LogicalResult {
      if (isGenerated(some[index]))
        return success();
      return requests[index] = exportOpJson(some[index]);
    };
    if (failed(runConcurrently(function.getContext(), {some.size(), describe})))
      return failure();
    for (auto [launch, request] : llvm::zip_equal(some, requests)) {
      std::optional<KernelSource> source =
          KernelSource::read(launch->getAttr(kSourceAttr));
      if (succeeded(request)
              ? failed(write(launch, folder::kKernelRequestSuffix,
                             *request + "\n"))
              : failed(
                    write(launch, folder::kKernelSourceSuffix, source->text)) ||
                    failed(write(launch, folder::kKernelFactsSuffix,
                                 source->facts)))
        return failure();
    }
  }
  return success();
}
