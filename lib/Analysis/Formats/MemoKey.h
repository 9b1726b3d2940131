// The key under which a result is remembered, in an llvm::StringMap.

#ifndef TBE_LIB_ANALYSIS_FORMATS_MEMOKEY_H
#define TBE_LIB_ANALYSIS_FORMATS_MEMOKEY_H

#include "tbe/Backend/Rows.h"
#include "tbe/Dialect/IR/TbeOps.h"

namespace tbe {

class MemoKey {
public:
  MemoKey &operator<<(uint64_t number) {
    words.push_back(number);
    return *this;
  }
  MemoKey &operator<<(const void *identity) {
    return *this << reinterpret_cast<uintptr_t>(identity);
  }
  MemoKey &operator<<(llvm::StringRef bytes) {
    size_t end = words.size();
    words.append(llvm::divideCeil(bytes.size(), sizeof(uint64_t)), 0);
    llvm::copy(bytes, reinterpret_cast<char *>(words.data() + end));
    return *this << bytes.size();
  }
  MemoKey &operator<<(mlir::Type type) {
    return *this << type.getAsOpaquePointer();
  }
  MemoKey &operator<<(std::optional<LayoutAttr> layout) {
    return layout ? *this << layout->getAsOpaquePointer() : *this << 1;
  }
  MemoKey &operator<<(const Form &form) {
    return *this << form.layout.getAsOpaquePointer()
                 << (static_cast<uint64_t>(form.dtype) << 8 |
                     static_cast<uint64_t>(form.padding));
  }
  MemoKey &operator<<(llvm::ArrayRef<Form> forms) {
    for (const Form &form : forms)
      *this << form;
    return *this << forms.size();
  }

  operator llvm::StringRef() const {
    return {reinterpret_cast<const char *>(words.data()),
            words.size_in_bytes()};
  }

private:
  llvm::SmallVector<uint64_t, 64> words;
};

/// The rows of an elementwise operator follow from its properties, its types
/// and the values of its scalars.
inline MemoKey keyOfElementwise(mlir::Operation *op) {
  MemoKey key;
  key << op->getName().getAsOpaquePointer()
      << llvm::StringRef(op->getPropertiesStorage().as<const char *>(),
                         op->getName().getOpPropertyByteSize())
      << op->getRawDictionaryAttrs().getAsOpaquePointer();
  for (mlir::Value operand : op->getOperands()) {
    std::optional<double> scalar = getSplatFloat(operand);
    key << operand.getType() << isConstant(operand) << scalar.has_value()
        << std::bit_cast<uint64_t>(scalar.value_or(0));
  }
  for (mlir::Type type : op->getResultTypes())
    key << type;
  return key;
}

} // namespace tbe

#endif // TBE_LIB_ANALYSIS_FORMATS_MEMOKEY_H
