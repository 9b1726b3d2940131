// The file of ATC's --insert_op_conf. See docs/atc.md.

#ifndef TBE_LIB_COMPILER_BOUNDARY_AIPPCONFIG_H
#define TBE_LIB_COMPILER_BOUNDARY_AIPPCONFIG_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/StringMap.h"

namespace tbe {

/// One `aipp_op` block, whose fields are known and in their ranges.
class AippConfig {
public:
  enum class Pixels : uint8_t { Rgb, Xrgb, Grey, Nv12 };

  static mlir::FailureOr<std::vector<AippConfig>>
  read(llvm::StringRef path, mlir::MLIRContext &context);
  /// As GE's Aipp node has it.
  static mlir::FailureOr<AippConfig> readJson(llvm::StringRef text,
                                              mlir::Location loc);

  /// A switch is 0 or 1.
  double get(const llvm::Twine &field, double fallback = 0) const;
  int64_t count(const llvm::Twine &field) const {
    return static_cast<int64_t>(get(field));
  }
  bool isOn(const llvm::Twine &field) const { return get(field) != 0; }
  Pixels pixels() const { return static_cast<Pixels>(get("input_format")); }

  /// At the line of `field`, or else of the block.
  mlir::InFlightDiagnostic error(const llvm::Twine &field = "") const;

private:
  struct Field {
    double value;
    mlir::Location loc;
  };

  explicit AippConfig(mlir::Location loc) : loc(loc) {}
  mlir::LogicalResult add(llvm::StringRef name, llvm::StringRef text,
                          mlir::Location at);

  mlir::Location loc;
  llvm::StringMap<Field> fields;
};

} // namespace tbe

#endif // TBE_LIB_COMPILER_BOUNDARY_AIPPCONFIG_H
