#include "AclnnArguments.h"

#include "tbe/Layout/Cast.h"

#include "absl/container/inlined_vector.h"

#include <bit>

using namespace tbe;
using namespace tbe::runtime;
using acl::Parameter;
using Argument = AclnnArguments::Argument;

absl::StatusOr<bool> AclnnArguments::bind(void *const *addresses,
                                          const int64_t *dims) {
  operands.clear();
  bool writes = false;
  for (TbeSpan span : {entry.inputs, entry.outputs})
    for (const TbeTensorEntry &tensor : slice(context.model.tensors, span)) {
      TBE_ASSIGN_OR_RETURN(Described form,
                           Described::of(context.model, tensor, dims));
      writes |= std::ssize(operands) >= entry.inputs.count && form.bytes != 0;
      void *address = nullptr;
      if (tensor.kind == TbeTensorConstant)
        address = const_cast<char *>(context.text(tensor.value));
      else if (tensor.kind != TbeTensorAbsent)
        address = *addresses++;
      operands.push_back({&tensor, std::move(form), address});
    }
  return writes;
}

absl::StatusOr<Argument>
AclnnArguments::keep(Parameter kind, const void *handle, const char *function) {
  TBE_RETURN_IF_ERROR(context.acl.check(handle, function));
  handles.push_back({kind, handle});
  return Argument{handle};
}

absl::StatusOr<Argument> AclnnArguments::ints(ShapeRef values) {
  return keep(Parameter::Ints,
              context.acl.aclCreateIntArray(values.data(), values.size()),
              "aclCreateIntArray");
}

absl::StatusOr<Argument> AclnnArguments::scalar(void *value, DataType dtype) {
  return keep(Parameter::Scalar,
              context.acl.aclCreateScalar(value, static_cast<int32_t>(dtype)),
              "aclCreateScalar");
}

absl::StatusOr<Argument> AclnnArguments::tensor(const Operand &operand,
                                                int64_t view) {
  if (operand.tensor->kind == TbeTensorAbsent)
    return Argument();
  const Described &form = operand.form;
  Shape dims = form.origin;
  if (view != 0 && dims.size() < 2)
    return invalid("only a matrix has a view");
  DataType dtype = view & TbeViewAsInt8 ? DataType::Int8 : form.dtype;
  if (view & TbeViewAsInt4) {
    dtype = DataType::Int4;
    dims.back() *= 2;
  }
  Shape strides = rowMajorStrides(dims);
  if (view & TbeViewTransposed) {
    std::swap(dims.end()[-1], dims.end()[-2]);
    std::swap(strides.end()[-1], strides.end()[-2]);
  }
  // CANN's clients give row-major storage as one dim. With exactly the view's
  // size, no output is copied.
  Shape storage = isOriginFormat(form.layout.storage) ? Shape{numElements(dims)}
                                                      : form.storage;
  return keep(Parameter::In,
              context.acl.aclCreateTensor(
                  dims.data(), dims.size(), static_cast<int32_t>(dtype),
                  strides.data(), 0, static_cast<int32_t>(form.layout.storage),
                  storage.data(), storage.size(), operand.address),
              "aclCreateTensor");
}

absl::StatusOr<Argument> AclnnArguments::list(int64_t count) {
  listed.clear();
  for (int64_t i = 0; i < count; ++i) {
    TBE_ASSIGN_OR_RETURN(Argument member, take(Parameter::In));
    if (!member.pointer)
      return invalid("a tensor of a list is absent");
    listed.push_back(static_cast<const acl::NnTensor *>(member.pointer));
  }
  const acl::NnList *made =
      context.acl.aclCreateTensorList(listed.data(), listed.size());
  // A list destroys its tensors.
  if (made)
    handles.resize(handles.size() - count);
  return keep(Parameter::List, made, "aclCreateTensorList");
}

absl::StatusOr<const AclnnArguments::Operand *>
AclnnArguments::takeOperand(bool isOutput) {
  if (isOutput ? nextOutput == entry.outputs.count
               : nextInput == entry.inputs.count)
    return invalid("the launch has too few ", isOutput ? "outputs" : "inputs");
  return &operands[isOutput ? entry.inputs.count + nextOutput++ : nextInput++];
}

absl::StatusOr<const TbeAttributeEntry *> AclnnArguments::takeAttribute() {
  if (nextAttribute == entry.attributes.count)
    return invalid("the launch has too few attributes");
  return &slice(context.model.attributes, entry.attributes)[nextAttribute++];
}

absl::StatusOr<Argument> AclnnArguments::fromHost(Parameter kind) {
  TBE_ASSIGN_OR_RETURN(const Operand *operand, takeOperand(false));
  const Described &form = operand->form;
  absl::InlinedVector<int64_t, 16> values(numElements(form.origin));
  if ((operand->tensor->kind != TbeTensorConstant &&
       operand->tensor->kind != TbeTensorOnHost) ||
      (kind != Parameter::Dims && values.size() != 1))
    return invalid("input ", nextInput - 1, " must be a value on the host");
  if (kind == Parameter::Value)
    return scalar(operand->address, form.dtype);
  castElements(form.dtype, operand->address, DataType::Int64, values.data(),
               std::ssize(values));
  return kind == Parameter::Dims ? ints(values)
                                 : Argument{.integer = values[0]};
}

absl::StatusOr<Argument> AclnnArguments::fromAttribute(Parameter kind) {
  TBE_ASSIGN_OR_RETURN(const TbeAttributeEntry *attribute, takeAttribute());
  bool isFloat = attribute->kind == TbeAttributeFloat,
       isText = attribute->kind == TbeAttributeString;
  if (isText != (kind == Parameter::Text) ||
      (kind != Parameter::Scalar && isFloat != (kind == Parameter::Real)) ||
      (!isText && kind != Parameter::Ints && attribute->value.count != 1))
    return invalid("the attribute '", context.text(attribute->name),
                   "' has the wrong type");
  if (isText)
    return Argument{context.text(attribute->value)};
  ShapeRef values = slice(context.model.integers, attribute->value);
  if (kind == Parameter::Ints)
    return ints(values);
  int64_t integer = values[0];
  auto real = std::bit_cast<float>(static_cast<uint32_t>(integer));
  if (kind == Parameter::Scalar)
    return isFloat ? scalar(&real, DataType::Float32)
                   : scalar(&integer, DataType::Int64);
  return Argument{nullptr, integer, real};
}

absl::StatusOr<Argument> AclnnArguments::take(Parameter kind) {
  using enum Parameter;
  if (kind >= None)
    return Argument();
  if (kind >= Ints)
    return fromAttribute(kind);
  if (kind >= Dims)
    return fromHost(kind);
  if (kind >= List)
    return list(kind == One ? 1 : entry.inputs.count - nextInput);
  TBE_ASSIGN_OR_RETURN(Argument view,
                       kind == View ? fromAttribute(Int) : Argument());
  // Optional inputs at the end may be left out.
  if (kind != Out && nextInput == entry.inputs.count)
    return Argument();
  TBE_ASSIGN_OR_RETURN(const Operand *operand, takeOperand(kind == Out));
  return tensor(*operand, view.integer);
}

absl::Status AclnnArguments::create(absl::Span<const Parameter> parameters) {
  nextInput = nextOutput = nextAttribute = 0;
  arguments.clear();
  for (Parameter kind : parameters) {
    TBE_ASSIGN_OR_RETURN(arguments.emplace_back(), take(kind));
  }
  if (nextInput != entry.inputs.count || nextOutput != entry.outputs.count ||
      nextAttribute != entry.attributes.count)
    return invalid("the launch has more arguments than the function");
  return absl::OkStatus();
}

absl::Status AclnnArguments::release() {
  const acl::Library &acl = context.acl;
  absl::Status status;
  for (auto [kind, pointer] : handles) {
    auto destroy = [&]<typename T>(acl::Error (*function)(const T *)) {
      return function(static_cast<const T *>(pointer));
    };
    status.Update(
        acl.check(kind == Parameter::In     ? destroy(acl.aclDestroyTensor)
                  : kind == Parameter::List ? destroy(acl.aclDestroyTensorList)
                  : kind == Parameter::Ints ? destroy(acl.aclDestroyIntArray)
                                            : destroy(acl.aclDestroyScalar),
                  "destroying an argument"));
  }
  handles.clear();
  return status;
}
