// The compiler's answers as Python sees them.

#ifndef TBE_LIB_BINDINGS_PYTHON_ANSWERS_H
#define TBE_LIB_BINDINGS_PYTHON_ANSWERS_H

#include "Module.h"
#include "tbe/Compiler/Result.h"

namespace tbe::python {

template <typename T>
T check(Result<T> result) {
  if (!result)
    throw Error(spell(result.messages));
  return *std::move(result);
}

} // namespace tbe::python

#endif // TBE_LIB_BINDINGS_PYTHON_ANSWERS_H
