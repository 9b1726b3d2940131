// Remembers what follows from types and attributes alone. A graph has few
// distinct ones, and every pass and verifier asks about them again.

#ifndef TBE_LIB_DIALECT_IR_MEMO_H
#define TBE_LIB_DIALECT_IR_MEMO_H

#include "tbe/Dialect/IR/TbeAttributes.h"

#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/Operation.h"
#include "mlir/Support/ThreadLocalCache.h"
#include "llvm/ADT/StringMap.h"

namespace tbe {

/// A context has one for each thread that uses it, so none takes a lock.
struct Memo {
  static Memo &of(mlir::MLIRContext *context);
  /// Faster, for an op of this dialect.
  static Memo &of(mlir::Operation *op);

  llvm::DenseSet<mlir::Type> validTypes;

  /// The inputs, outputs, attribute names and attribute values of a launch.
  llvm::DenseSet<std::tuple<mlir::ArrayAttr, mlir::ArrayAttr, mlir::ArrayAttr,
                            mlir::ArrayAttr>>
      validCalls;

  /// What the shape rule gives an op with some name, properties and types.
  struct Inferred {
    llvm::SmallVector<mlir::Type, 1> types;
    Conditions conditions;
  };
  llvm::StringMap<Inferred> inferred;

  llvm::DenseMap<mlir::Type, int64_t> bytes;
  llvm::DenseMap<mlir::Type, LayoutAttr> layouts;
  llvm::DenseMap<std::tuple<mlir::Type, mlir::StringAttr, Format>,
                 TensorDescAttr>
      descs;
  llvm::DenseMap<TensorDescAttr, TensorDescAttr> descsWithRange;
  llvm::DenseMap<TensorDescAttr, std::optional<int64_t>> descBytes;
  /// Whether the first of two dims may be 1 where the second is not.
  llvm::DenseMap<SizesAttr, bool> stretches;
};

/// Keeps them with the dialect, which dies with its context.
struct MemoOwner : mlir::DialectInterface::Base<MemoOwner> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MemoOwner)
  explicit MemoOwner(mlir::Dialect *dialect) : Base(dialect) {}

  mlir::ThreadLocalCache<Memo> memos;
};

inline Memo &Memo::of(mlir::MLIRContext *context) {
  return *context->getOrLoadDialect<TbeDialect>()
              ->getRegisteredInterface<MemoOwner>()
              ->memos;
}

inline Memo &Memo::of(mlir::Operation *op) {
  return *op->getDialect()->getRegisteredInterface<MemoOwner>()->memos;
}

/// `compute()`, which must depend on nothing but `key`.
template <typename Key, typename Result>
Result remember(llvm::DenseMap<Key, Result> &known, const Key &key,
                auto compute) {
  if (auto found = known.find(key); found != known.end())
    return found->second;
  Result result = compute();
  known.try_emplace(key, result);
  return result;
}

/// The same for a check, which emits its error each time that it fails.
template <typename Key>
llvm::LogicalResult verifyOnce(llvm::DenseSet<Key> &passed, const Key &key,
                               auto check) {
  if (passed.contains(key))
    return llvm::success();
  if (llvm::failed(check()))
    return llvm::failure();
  passed.insert(key);
  return llvm::success();
}

} // namespace tbe

#endif // TBE_LIB_DIALECT_IR_MEMO_H
