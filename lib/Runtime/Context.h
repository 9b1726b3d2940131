// What the parts of a session share.

#ifndef TBE_LIB_RUNTIME_CONTEXT_H
#define TBE_LIB_RUNTIME_CONTEXT_H

#include "AclCall.h"
#include "tbe/Layout/Shape.h"
#include "tbe/Runtime/Model.h"

#include <cstring>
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

/// The header as the current version has it. What an older one lacks is zero.
inline TbeModelHeader readHeader(const TbeModel &model) {
  TbeModelHeader header{};
  std::memcpy(&header, model.header,
              model.header->version == 1 ? offsetof(TbeModelHeader, chipFamily)
                                         : sizeof header);
  return header;
}

class Context {
public:
  Context(const TbeModel &model, const acl::Library &acl)
      : model(model), header(readHeader(model)), acl(acl) {}
  Context(const Context &) = delete;

  /// Has `releaseAll` call `release(handle)`, which has the name `function`.
  template <typename Handle, typename Result, typename Parameter>
  Handle own(Handle handle, Result (*release)(Parameter),
             const char *function) {
    if constexpr (std::is_void_v<Result>)
      releases.emplace_back([=] {
        release(handle);
        return absl::OkStatus();
      });
    else
      releases.emplace_back(
          [=, this] { return acl.check(release(handle), function); });
    return handle;
  }

  /// Goes from the latest to the first, and on past a failure.
  absl::Status releaseAll() {
    absl::Status status;
    for (; !releases.empty(); releases.pop_back())
      status.Update(releases.back()());
    return status;
  }

  const char *text(TbeSpan span) const { return model.text + span.first; }

  /// Tells the host device which chip to be, if the model says.
  absl::Status announceChip() const {
    if (acl.setChip)
      TBE_ACL_CALL(acl, setChip, stream,
                   header.chipFamily.count != 0 ? text(header.chipFamily)
                                                : nullptr);
    return absl::OkStatus();
  }

  const TbeModel &model;
  const TbeModelHeader header;
  const acl::Library acl;
  acl::Stream *stream = nullptr;

private:
  std::vector<std::function<absl::Status()>> releases;
};

} // namespace tbe::runtime

/// Has the session release `handle` with an AscendCL function when it ends.
#define TBE_ACL_OWN(context, handle, function)                                 \
  (context).own(handle, (context).acl.function, #function)

#endif // TBE_LIB_RUNTIME_CONTEXT_H
