// One entry point's tables, and the session that they are used in.

#ifndef TBE_LIB_RUNTIME_CONTEXT_H
#define TBE_LIB_RUNTIME_CONTEXT_H

#include "Resources.h"
#include "tbe/Layout/Layout.h"
#include "tbe/Runtime/Model.h"

#include <cstring>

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

/// The layout and the shapes of a tensor in one launch.
struct Described {
  /// Takes the dims that `tensor` leaves open from `dims`.
  static absl::StatusOr<Described> of(const TbeModel &model,
                                      const TbeTensorEntry &tensor,
                                      const int64_t *&dims) {
    ShapeRef stored = slice(model.integers, tensor.storageShape);
    Described result{static_cast<DataType>(tensor.dataType),
                     {static_cast<Format>(tensor.originFormat),
                      static_cast<Format>(tensor.storageFormat)},
                     fillDims(slice(model.integers, tensor.originShape), dims),
                     Shape(stored.begin(), stored.end()),
                     tensor.bytes};
    if (takesC0(result.layout.storage))
      result.layout.c0 = stored.back();
    if (varies(tensor)) {
      TBE_ASSIGN_OR_RETURN(result.storage,
                           storageShape(result.layout, result.origin));
      TBE_ASSIGN_OR_RETURN(result.bytes,
                           byteSize(result.storage, result.dtype));
    }
    return result;
  }

  DataType dtype;
  Layout layout;
  Shape origin, storage;
  int64_t bytes;
};

/// The header as the current version has it. What an older one lacks is zero.
inline TbeModelHeader readHeader(const TbeModel &model) {
  constexpr size_t kBytes[TbeModelVersion] = {
      offsetof(TbeModelHeader, chipFamily), offsetof(TbeModelHeader, backends),
      offsetof(TbeModelHeader, program), sizeof(TbeModelHeader)};
  TbeModelHeader header{};
  std::memcpy(&header, model.header, kBytes[model.header->version - 1]);
  return header;
}

inline const TbeModel *nextEntry(const TbeModel &model) {
  return model.header->version < 3 ? nullptr : model.next;
}

/// What to do about a value outside float16's range.
inline constexpr char kRemedy[] =
    "compile with these inputs as --calibration-input";

class Context {
public:
  Context(const TbeModel &model, Resources &resources)
      : model(model), header(readHeader(model)), resources(resources),
        acl(resources.acl), stream(resources.stream) {}
  Context(const Context &) = delete;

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
  Resources &resources;
  acl::Library &acl;
  acl::Stream *&stream;
};

} // namespace tbe::runtime

/// Has the session release `handle` with an AscendCL function when it ends.
#define TBE_ACL_OWN(context, handle, function)                                 \
  (context).resources.own(handle, (context).acl.function, #function)

#endif // TBE_LIB_RUNTIME_CONTEXT_H
