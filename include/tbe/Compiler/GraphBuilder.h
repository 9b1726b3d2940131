// Builds a graph one node at a time. See docs/embedding.md.

#ifndef TBE_COMPILER_GRAPHBUILDER_H
#define TBE_COMPILER_GRAPHBUILDER_H

#include "tbe/Compiler/Graph.h"

namespace tbe {

/// Each node is verified and gets its shape as it is added. After a mistake,
/// values are null and `finish` gives the error.
class GraphBuilder {
public:
  explicit GraphBuilder(llvm::StringRef name = "main");

  /// A dim is a number, or a `Size::symbol` with its range.
  mlir::Value input(llvm::StringRef name, DataType dtype,
                    llvm::ArrayRef<Size> dims);
  void output(llvm::StringRef name, mlir::Value value);

  /// Copies the elements, which are in row-major order.
  mlir::Value constant(DataType dtype, ShapeRef shape,
                       llvm::ArrayRef<std::byte> bytes);
  mlir::Value constant(ShapeRef shape, llvm::ArrayRef<float> values);

  struct ConvOptions {
    llvm::SmallVector<int64_t, 2> strides = {1, 1};
    /// Top, left, bottom, right.
    llvm::SmallVector<int64_t, 4> pads = {0, 0, 0, 0};
    llvm::SmallVector<int64_t, 2> dilations = {1, 1};
    int64_t groups = 1;
  };
  /// `bias` may be null.
  mlir::Value conv(llvm::StringRef node, mlir::Value input, mlir::Value filter,
                   mlir::Value bias, const ConvOptions &options);
  mlir::Value elementwise(llvm::StringRef node, ElementwiseKind kind,
                          llvm::ArrayRef<mlir::Value> inputs,
                          llvm::ArrayRef<float> params = {});

  /// A custom operator, or another of CANN's, with one result.
  mlir::Value generic(llvm::StringRef node, llvm::StringRef type,
                      llvm::ArrayRef<mlir::Value> inputs, DataType dtype,
                      llvm::ArrayRef<Size> dims,
                      llvm::ArrayRef<mlir::NamedAttribute> attributes = {});

  /// Any op of the dialect with one result of `dtype`, whose shape rule gives
  /// its dims. `arguments` are those of its `create` between the result type
  /// and the kernel.
  template <typename Op, typename... Arguments>
  mlir::Value add(llvm::StringRef node, DataType dtype,
                  Arguments &&...arguments) {
    return add(node, [&](mlir::OpBuilder &builder, mlir::Location loc) {
      return Op::create(builder, loc, unranked(dtype),
                        std::forward<Arguments>(arguments)..., KernelAttr());
    });
  }
  /// The first result of the op that `create` makes.
  mlir::Value
  add(llvm::StringRef node,
      llvm::function_ref<mlir::Operation *(mlir::OpBuilder &, mlir::Location)>
          create);

  /// For attributes and types.
  mlir::Builder attributes() const { return mlir::Builder(context.get()); }

  Result<Graph> finish() &&;

private:
  mlir::Type unranked(DataType dtype) const;
  /// Does nothing after a mistake.
  mlir::Value attempt(
      llvm::StringRef node,
      llvm::function_ref<mlir::FailureOr<mlir::Value>(mlir::Location)> step);

  std::unique_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  llvm::SmallVector<mlir::Value> outputs;
  llvm::SmallVector<mlir::DictionaryAttr> inputNames, outputNames;
  std::vector<Message> mistake;
};

} // namespace tbe

#endif // TBE_COMPILER_GRAPHBUILDER_H
