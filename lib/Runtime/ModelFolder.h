// The files of a compiled model.

#ifndef TBE_LIB_RUNTIME_MODELFOLDER_H
#define TBE_LIB_RUNTIME_MODELFOLDER_H

namespace tbe::folder {

/// `{"version": N, "digests": {"FILE": "HEX", ...}}`. The version is
/// TbeModelVersion. The files are the object file, the header, the weights, and
/// the requests and sources of kernels. Version 1 lacks the header and the
/// weights.
inline constexpr char kManifest[] = "manifest.json";
inline constexpr char kObject[] = "model.o";
inline constexpr char kHeader[] = "model.h";
inline constexpr char kWeights[] = "weights.bin";
inline constexpr char kReport[] = "report.json";
inline constexpr char kHtmlReport[] = "report.html";
inline constexpr char kKeptNodes[] = "keep_dtype.cfg";
inline constexpr char kKernels[] = "kernel_meta";
/// In that folder, once tbe-build-kernels has had CANN fill it.
inline constexpr char kOperatorCache[] = "op_cache";

/// Follows a fused kernel's name in the file that describes it to the op
/// compiler, which writes `<name>.o` and `<name>.json`.
inline constexpr char kKernelRequestSuffix[] = "_compute.json";
/// Follow the name of a generated kernel.
inline constexpr char kKernelSourceSuffix[] = ".cpp";
inline constexpr char kKernelFactsSuffix[] = ".json";

/// The object file defines one TbeModel, named this and the function's name.
inline constexpr char kSymbolPrefix[] = "tbe_model_";

} // namespace tbe::folder

#endif // TBE_LIB_RUNTIME_MODELFOLDER_H
