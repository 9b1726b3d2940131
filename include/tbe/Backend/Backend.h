// A way to run operators. An op says what it means, and a back end how it runs.
// See docs/backends.md.

#ifndef TBE_BACKEND_BACKEND_H
#define TBE_BACKEND_BACKEND_H

#include "tbe/Backend/Rows.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

/// All that it says of an op must hold at every value of the op's symbols.
class Backend {
public:
  virtual ~Backend() = default;

  /// As `--backend` and `#tbe.kernel` spell it, and as its route is registered.
  virtual llvm::StringRef name() const = 0;

  /// The ways in which the AI Core can run `op` if it computes in `dtype`, the
  /// preferred ones first.
  virtual Rows rows(KernelOpInterface op, const Target &target,
                    DataType dtype) const = 0;

  /// The operands and attributes of the kernel `type`, which a row has named.
  virtual OperatorCall call(KernelOpInterface op,
                            llvm::StringRef type) const = 0;

  /// A slow way to run `op` in its own types, for when no back end has a row.
  virtual std::optional<Row> lastResort(KernelOpInterface,
                                        const Target &) const {
    return std::nullopt;
  }

  /// The kernel of a tbe.cast or a tbe.trans_data from one form to the other.
  virtual std::optional<Row> conversion(const Target &, const Form & /*from*/,
                                        const Form & /*to*/) const {
    return std::nullopt;
  }

  /// The limit that leaves `op` without a row, if it can name one.
  virtual std::string whyNoRow(KernelOpInterface, const Target &) const {
    return "";
  }

  /// How many kernels the device runs for `launch` beside the one asked for.
  virtual int64_t hiddenKernels(LaunchOp, const Chip &) const { return 0; }
};

/// Has `backend` compete in every later compile in `context`, after the
/// built-in ones. Emits an error if its name is taken.
llvm::LogicalResult registerBackend(mlir::MLIRContext &context,
                                    std::shared_ptr<const Backend> backend);

} // namespace tbe

#endif // TBE_BACKEND_BACKEND_H
