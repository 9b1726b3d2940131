// What the parts of a session share.

#ifndef TBE_LIB_RUNTIME_CONTEXT_H
#define TBE_LIB_RUNTIME_CONTEXT_H

#include "tbe/Runtime/Acl.h"
#include "tbe/Runtime/Model.h"

#include "absl/types/span.h"

#include "tbe/Layout/Shape.h"
#include <functional>
#include <vector>

namespace tbe::runtime {

template <typename T>
absl::Span<const T> slice(const T *table, TbeSpan span) {
  return {table + span.first, static_cast<size_t>(span.count)};
}

/// Whether the descriptor of `tensor` can differ from one run to the next.
inline bool varies(const TbeTensorEntry &tensor) {
  return tensor.range.count != 0 || tensor.kind == TbeTensorOnHost;
}

/// Puts the next of `dims` in the place of each unknown dim.
inline Shape fillDims(ShapeRef shape, const int64_t *&dims) {
  Shape filled;
  for (int64_t dim : shape)
    filled.push_back(dim == kUnknownDim ? *dims++ : dim);
  return filled;
}

class Context {
public:
  Context(const TbeModel &model, const acl::Library &acl)
      : model(model), acl(acl) {}
  Context(const Context &) = delete;

  ~Context() {
    // Nothing may be freed while queued work still uses it.
    if (stream)
      acl.aclrtSynchronizeStream(stream);
    for (; !releases.empty(); releases.pop_back())
      releases.back()();
  }

  /// Calls `release(handle)` when the session ends, latest first.
  template <typename Handle, typename Release>
  Handle own(Handle handle, Release release) {
    releases.emplace_back([=] { release(handle); });
    return handle;
  }

  const char *text(TbeSpan span) const { return model.text + span.first; }

  const TbeModel &model;
  const acl::Library acl;
  acl::Stream *stream = nullptr;

private:
  std::vector<std::function<void()>> releases;
};

} // namespace tbe::runtime

/// Calls an AscendCL function, and returns its error if it has one.
#define TBE_ACL_CALL(context, function, ...)                                   \
  TBE_RETURN_IF_ERROR(                                                         \
      (context).acl.check((context).acl.function(__VA_ARGS__), #function))

#endif // TBE_LIB_RUNTIME_CONTEXT_H
