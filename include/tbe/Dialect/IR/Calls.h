// Calls of kernels: what an op becomes, and what a launch holds.

#ifndef TBE_DIALECT_IR_CALLS_H
#define TBE_DIALECT_IR_CALLS_H

#include "tbe/Dialect/IR/Tensors.h"

#include "mlir/IR/OpDefinition.h"

namespace tbe {

/// An attribute of a GE operator. Their order is that of its prototype.
struct CallAttribute {
  mlir::StringAttr name;
  mlir::Attribute value;
};

/// A described tensor in a call of a GE operator.
struct CallTensor {
  TensorDescAttr desc;
  /// Null if the descriptor holds the value, or the host computes it.
  mlir::Value value;
  SizesAttr computed;
};

struct CallParam {
  ParamKind kind = ParamKind::Required;
  llvm::SmallVector<CallTensor, 1> tensors;
};

/// Collects the operands and attributes in the order of the prototype. `plain`
/// is the format that CANN is told for a tensor without a layout.
class OperatorCall {
public:
  using Self = OperatorCall &;

  explicit OperatorCall(mlir::MLIRContext *context) : context(context) {}

  Self input(llvm::StringRef name, mlir::Value value,
             Format plain = Format::ND);
  /// Describes `value` as having `layout`, which must not change its bytes.
  Self input(llvm::StringRef name, mlir::Value value, const Layout &layout);
  /// `value` may be null.
  Self optionalInput(llvm::StringRef name, mlir::Value value);
  Self variadicInput(llvm::StringRef name, mlir::ValueRange values);
  Self constantInput(llvm::StringRef name, mlir::DenseElementsAttr value);
  /// A constant vector of int32, or of int64 if it does not fit.
  Self intsInput(llvm::StringRef name, llvm::ArrayRef<int64_t> values);
  /// The same if `values` are static; else a vector that the host computes.
  Self sizesInput(llvm::StringRef name, llvm::ArrayRef<Size> values);
  /// A tensor of int64 with the shape `dims`, whose elements the host knows.
  Self hostInput(llvm::StringRef name, llvm::ArrayRef<Size> values,
                 llvm::ArrayRef<int64_t> dims);
  Self output(llvm::StringRef name, mlir::Value value,
              Format plain = Format::ND);

  Self output(llvm::StringRef name, mlir::Value value, const Layout &layout);

  Self boolAttr(llvm::StringRef name, bool value);
  Self intAttr(llvm::StringRef name, int64_t value);
  Self typeAttr(llvm::StringRef name, mlir::Type value);
  Self floatAttr(llvm::StringRef name, float value);
  Self stringAttr(llvm::StringRef name, llvm::StringRef value);
  Self intsAttr(llvm::StringRef name, llvm::ArrayRef<int64_t> values);

  llvm::SmallVector<CallParam, 0> inputs, outputs;
  llvm::SmallVector<CallAttribute, 0> attributes;

private:
  Self attr(llvm::StringRef name, mlir::Attribute value);

  mlir::MLIRContext *context;
};

/// The descriptor of a tensor that passes `verifyTensorType` and has a rank.
/// AscendCL cannot say which axes a low-rank tensor has, so it gets them all.
/// Its layout keeps the tensor's formulas, until `withRange` drops them.
TensorDescAttr describeTensor(mlir::Value value, llvm::StringRef name,
                              Format plain = Format::ND);

/// The same operand of a call, stored in its origin format.
TensorDescAttr inOriginFormat(TensorDescAttr desc);

/// A tensor with the same name and layout, but these origin dims.
TensorDescAttr withShape(TensorDescAttr desc, llvm::ArrayRef<Size> sizes);

Sizes sizesOf(TensorDescAttr desc);
/// With the range of its formulas in their place, as a launch needs it.
TensorDescAttr withRange(TensorDescAttr desc);

/// The same bytes, with the dims listed in the order of `origin`.
TensorDescAttr withOrigin(TensorDescAttr desc, Format origin);

/// `sizes` with 1s for the axes of `layout.origin` that it lacks.
Sizes expandSizes(const Layout &layout, llvm::ArrayRef<Size> sizes);

/// A described tensor in device memory.
struct LaunchTensor {
  TensorDescAttr desc;
  /// Both are null if the descriptor holds the value.
  mlir::Value buffer;
  mlir::OpFoldResult offset;

  bool hasAddressOf(const LaunchTensor &other) const {
    return buffer && buffer == other.buffer && offset == other.offset;
  }
};

struct LaunchParam {
  ParamKind kind = ParamKind::Required;
  llvm::SmallVector<LaunchTensor, 1> tensors;
};

/// An output tensor of one member of a fused launch, by position.
struct MemberOutput {
  size_t member;
  size_t output;
};

} // namespace tbe

#endif // TBE_DIALECT_IR_CALLS_H
