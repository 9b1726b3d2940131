#include "Handles.h"

#include <algorithm>

using namespace tbe;
using namespace tbe::capi;

static_assert(TbeMaxRank == kMaxRank);

TbeTensorDesc tbeDescribe(int32_t dataType, size_t rank, const int64_t *shape) {
  TbeTensorDesc desc{.dataType = dataType,
                     .originFormat = TbeFormatND,
                     .storageFormat = TbeFormatND,
                     .rank = rank};
  // What is wrong here is refused when a tensor is made of it.
  for (size_t axis = 0; axis < std::min(rank, kMaxRank); ++axis)
    desc.shape[axis] = shape ? shape[axis] : kUnknownDim;
  return desc;
}

static absl::StatusOr<TensorBuilder> builderOf(const TbeTensorDesc &desc) {
  std::optional<DataType> dtype = dataTypeFromNumber(desc.dataType);
  if (!dtype)
    return invalid("no data type has the number ", desc.dataType);
  std::optional<Format> origin = formatFromNumber(desc.originFormat),
                        storage = formatFromNumber(desc.storageFormat);
  if (!origin || !storage)
    return invalid("no format has the number ",
                   origin ? desc.storageFormat : desc.originFormat);
  if (size_t rank =
          std::max(desc.rank, desc.hasStorageShape ? desc.storageRank : 0);
      rank > kMaxRank)
    return invalid("a tensor has at most ", kMaxRank, " dims, not ", rank);
  TensorBuilder builder;
  builder.name(desc.name ? desc.name : "")
      .dtype(*dtype)
      .layout({*origin, *storage})
      .shape({desc.shape, desc.rank});
  if (desc.hasStorageShape)
    builder.storageShape({desc.storageShape, desc.storageRank});
  TBE_ASSIGN_OR_RETURN(TensorPlacement placement, toPlacement(desc.placement));
  if (placement == TensorPlacement::Inline)
    builder.inlined();
  if (placement == TensorPlacement::Device) {
    TBE_ASSIGN_OR_RETURN(Device device, devices().find(desc.device));
    builder.onDevice(std::move(device));
  }
  return builder;
}

static absl::Status give(absl::StatusOr<Tensor> tensor, TbeTensor *handle) {
  TBE_RETURN_IF_ERROR(tensor.status());
  *handle = tensors().add(*std::move(tensor));
  return absl::OkStatus();
}

TbeStatus tbeTensorCreate(const TbeTensorDesc *desc, const void *data,
                          size_t bytes, TbeTensor *tensor) {
  return guard({desc, tensor}, [&] {
    TBE_ASSIGN_OR_RETURN(TensorBuilder builder, builderOf(*desc));
    return give(data || bytes != 0 ? builder.copyBytes(data, bytes)
                                   : builder.zeros(),
                tensor);
  });
}

TbeStatus tbeTensorCreateStrings(const TbeTensorDesc *desc,
                                 const char *const *values,
                                 const size_t *lengths, size_t count,
                                 TbeTensor *tensor) {
  return guard({desc, array(values, count), tensor}, [&] {
    TBE_ASSIGN_OR_RETURN(TensorBuilder builder, builderOf(*desc));
    std::vector<std::string_view> views;
    for (size_t i = 0; i < count; ++i) {
      if (!values[i])
        return invalid("string ", i, " is null");
      views.push_back(lengths ? std::string_view(values[i], lengths[i])
                              : values[i]);
    }
    return give(builder.strings(views), tensor);
  });
}

TbeStatus tbeTensorWrap(const TbeTensorDesc *desc, void *data, size_t bytes,
                        void (*release)(void *), void *owner,
                        TbeTensor *tensor) {
  return guard({}, [&] {
    auto held = release ? std::shared_ptr<void>(owner, release) : nullptr;
    if (!desc || !tensor)
      return invalid("the description or the result is null");
    TBE_ASSIGN_OR_RETURN(TensorBuilder builder, builderOf(*desc));
    return give(builder.adopt(data, bytes, std::move(held)), tensor);
  });
}

TbeStatus tbeTensorWrapAddresses(const TbeTensorDesc *desc,
                                 void *const *addresses, size_t count,
                                 TbeTensor *tensors) {
  return guard({desc, array(addresses, count), array(tensors, count)}, [&] {
    TBE_ASSIGN_OR_RETURN(TensorBuilder builder, builderOf(*desc));
    TBE_ASSIGN_OR_RETURN(std::vector<Tensor> wrapped,
                         builder.borrowEach({addresses, count}));
    for (size_t i = 0; i < count; ++i)
      tensors[i] = capi::tensors().add(wrapped[i]);
    return absl::OkStatus();
  });
}

TbeStatus tbeTensorDestroy(TbeTensor tensor) {
  return guard({}, [&] {
    TBE_ASSIGN_OR_RETURN(Tensor own, tensors().take(tensor));
    return std::move(own).close();
  });
}

static TbeStatus
withTensor(TbeTensor handle, std::initializer_list<const void *> needed,
           absl::FunctionRef<absl::Status(const Tensor &)> work) {
  return guard(needed, [&] {
    TBE_ASSIGN_OR_RETURN(Tensor tensor, tensors().find(handle));
    return work(tensor);
  });
}

TbeStatus tbeTensorDescribe(TbeTensor tensor, TbeTensorDesc *desc) {
  return withTensor(tensor, {desc}, [&](const Tensor &own) {
    *desc = tbeDescribe(static_cast<int32_t>(own.dtype()), own.shape().size(),
                        own.shape().data());
    desc->name = own.name().c_str();
    desc->originFormat = static_cast<int32_t>(own.layout().origin);
    desc->storageFormat = static_cast<int32_t>(own.layout().storage);
    desc->placement = static_cast<int32_t>(own.placement());
    desc->hasStorageShape = true;
    desc->storageRank = own.storageShape().size();
    std::ranges::copy(own.storageShape(), desc->storageShape);
    return absl::OkStatus();
  });
}

TbeStatus tbeTensorData(TbeTensor tensor, void **data, size_t *bytes) {
  return withTensor(tensor, {static_cast<void *>(data), bytes},
                    [&](const Tensor &own) {
                      *data = own.data();
                      *bytes = own.byteSize();
                      return absl::OkStatus();
                    });
}

TbeStatus tbeTensorStrings(TbeTensor tensor, const char **values,
                           size_t *lengths, size_t count) {
  return withTensor(tensor, {array(values, count), array(lengths, count)},
                    [&](const Tensor &own) {
        TBE_ASSIGN_OR_RETURN(std::vector<std::string_view> views, own.strings());
                      if (views.size() != count)
                        return invalid("the tensor has ", views.size(),
                                       " strings, not ", count);
                      for (size_t i = 0; i < count; ++i) {
                        values[i] = views[i].data();
                        lengths[i] = views[i].size();
                      }
                      return absl::OkStatus();
                    });
}

TbeStatus tbeTensorByteStrides(TbeTensor tensor, int64_t *strides) {
  return withTensor(tensor, {strides}, [&](const Tensor &own) {
    TBE_ASSIGN_OR_RETURN(Shape found, own.byteStrides());
    std::ranges::copy(found, strides);
    return absl::OkStatus();
  });
}

TbeStatus tbeTensorRead(TbeTensor tensor, void *target, size_t bytes) {
  return withTensor(tensor, {array(target, bytes)}, [&](const Tensor &own) {
    return own.copyTo({static_cast<std::byte *>(target), bytes});
  });
}

TbeStatus tbeTensorClone(TbeTensor tensor, TbeTensor *copy) {
  return withTensor(tensor, {copy},
                    [&](const Tensor &own) { return give(own.clone(), copy); });
}

TbeStatus tbeTensorUpload(TbeTensor tensor, TbeDevice device, TbeTensor *copy) {
  return withTensor(tensor, {copy}, [&](const Tensor &own) {
    TBE_ASSIGN_OR_RETURN(Device target, devices().find(device));
    return give(own.upload(target), copy);
  });
}

TbeStatus tbeTensorDownload(TbeTensor tensor, TbeTensor *copy) {
  return withTensor(tensor, {copy}, [&](const Tensor &own) {
    return give(own.download(), copy);
  });
}

TbeStatus tbeTensorTruncate(TbeTensor tensor, int64_t axis, int64_t count,
                            TbeTensor *copy) {
  return withTensor(tensor, {copy}, [&](const Tensor &own) {
    return give(own.truncate(axis, count), copy);
  });
}

TbeStatus tbeDataTypeFromMindIe(int32_t number, int32_t *dataType) {
  return guard({dataType}, [&] {
    std::optional<DataType> dtype = dataTypeFromMindIe(number);
    if (!dtype)
      return invalid("MindIE has no data type with the number ", number);
    *dataType = static_cast<int32_t>(*dtype);
    return absl::OkStatus();
  });
}

TbeStatus tbeDataTypeToMindIe(int32_t dataType, int32_t *number) {
  return guard({number}, [&] {
    std::optional<int32_t> theirs = dataTypeToMindIe(
        dataTypeFromNumber(dataType).value_or(DataType::Undefined));
    if (!theirs)
      return invalid("MindIE lacks the data type with the number ", dataType);
    *number = *theirs;
    return absl::OkStatus();
  });
}
