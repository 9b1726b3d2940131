// tbe.generic, of which the operator store says all that is known, in GE's
// terms.

#include "Dialect/IR/TargetCache.h"
#include "Operators.h"
#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ge;

static StringRef typeOf(GenericOp op) { return op.getOpType(); }

/// The parameter that each of `count` tensors belongs to. Empty if they do not
/// fit.
static SmallVector<size_t> assign(ArrayRef<ParameterInfo> parameters,
                                  size_t count) {
  SmallVector<size_t> owners;
  size_t spare = count - std::min(count, parameters.size());
  for (auto [index, parameter] : llvm::enumerate(parameters)) {
    if (owners.size() < count)
      owners.append(1 + (parameter.variadic ? std::exchange(spare, 0) : 0),
                    index);
    else if (!parameter.optional)
      return {};
  }
  return owners.size() == count ? owners : SmallVector<size_t>();
}

/// What the layout of `value` calls its axes, or else NCHW for rank 4.
static Format originOf(Value value) {
  LayoutAttr layout = layoutOf(value.getType());
  if (layout && layout.getValue().origin != Format::ND)
    return layout.getValue().origin;
  return dimsOf(value).size() == 4 ? Format::NCHW : Format::ND;
}

static bool isAdjustable(DataType dtype) {
  return dtype == DataType::Float32 || dtype == DataType::Float16 ||
         dtype == DataType::BFloat16;
}

/// Empty if `value` cannot be brought into what `port` lists.
static std::optional<Form> formFor(Value value, PortInfo port,
                                   const Chip &chip) {
  DataType own = dataTypeOf(value);
  if (port.dtype != own && !(isAdjustable(own) && isAdjustable(port.dtype)))
    return std::nullopt;
  Format origin = originOf(value);
  if (port.format == Format::ND || port.format == Format::ALL ||
      port.format == origin)
    return Form{port.dtype};
  Layout layout{port.format == Format::FRACTAL_NZ ? Format::ND : origin,
                port.format};
  if (takesC0(port.format))
    layout.c0 = chip.c0(port.dtype);
  if (keepsOrder(layout) || !storageShape(layout, toShape(dimsOf(value))).ok())
    return std::nullopt;
  return Form{port.dtype, LayoutAttr::get(value.getContext(), layout)};
}

/// The row of one listed kernel, if it fits and its result has `dtype`.
static std::optional<Row> rowFor(GenericOp op, const OpInfo &info,
                                 const KernelInfo &kernel, const Chip &chip,
                                 DataType dtype) {
  Row row{Engine::AiCore, op.getOpType()};
  auto fill = [&](ValueRange values, ArrayRef<ParameterInfo> parameters,
                  ArrayRef<PortInfo> ports, auto &forms) {
    // A built-in entry has only its first ports, which stand for all.
    SmallVector<size_t> owners = info.hasPrototype()
                                     ? assign(parameters, values.size())
                                     : SmallVector<size_t>(values.size());
    for (auto [value, owner] : llvm::zip(values, owners))
      if (std::optional<Form> form = owner < ports.size()
                                         ? formFor(value, ports[owner], chip)
                                         : std::nullopt)
        forms.push_back(*form);
    return forms.size() == values.size();
  };
  if (!fill(op.getInputs(), info.inputs, kernel.inputs, row.operands) ||
      !fill(op.getOutputs(), info.outputs, kernel.outputs, row.results) ||
      row.results[0].dtype != dtype)
    return std::nullopt;
  return row;
}

/// The layouts that a selector adds to a row-major row.
static SmallVector<LayoutAttr> selectLayouts(GenericOp op, Selector selector,
                                             const Target &target,
                                             const Row &row) {
  DataType dtype = row.results[0].dtype;
  bool sameC0 = llvm::all_of(row.operands, [&](const Form &form) {
    return target.chip().c0(form.dtype) == target.chip().c0(dtype);
  });
  if ((selector != Selector::Agnostic && selector != Selector::Broadcast) ||
      op.getNumResults() != 1 || !sameC0)
    return {};
  SmallVector<LayoutAttr> layouts = broadcastLayouts(op, target, dtype);
  if (llvm::any_of(op.getInputs(), isScalar))
    llvm::erase_if(layouts, [&](LayoutAttr layout) {
      return hasPadding(sizesOf(op.getResult(0)), layout);
    });
  return layouts;
}

static Padding paddingOf(GenericOp op) {
  TbeDialect::Targets &targets = *cast<TbeDialect>(op->getDialect())->targets;
  std::scoped_lock lock(targets.mutex);
  auto known = targets.traits.find(op.getOpType());
  return known == targets.traits.end() ? Padding::Anything
                                       : known->second.padding;
}

static Rows rowsFor(GenericOp op, const Target &target, DataType dtype) {
  const OpInfo &info = target.op(op.getOpType());
  Rows rows;
  for (const KernelInfo &kernel : info.aiCoreKernels) {
    std::optional<Row> row = rowFor(op, info, kernel, target.chip(), dtype);
    if (!row)
      continue;
    rows.push_back(*row);
    for (LayoutAttr layout : selectLayouts(op, info.selector(), target, *row)) {
      for (auto [form, input] : llvm::zip_equal(row->operands, op.getInputs()))
        form.layout = isScalar(input) ? LayoutAttr() : layout;
      row->results[0].layout = layout;
      rows.push_back(*row);
    }
  }
  // A rule in Python cannot be run, so only the model's own form is assumed.
  // The built-in kernels that stand in for it may not describe every port.
  bool describesPorts =
      llvm::any_of(info.aiCoreKernels, [&](const KernelInfo &kernel) {
        return kernel.inputs.size() >= info.inputs.size();
      });
  if (info.hasOwnRule && rows.empty() && !describesPorts &&
      dtype == dataTypeOf(op.getResult(0)))
    return {currentRow(op, Engine::AiCore, op.getOpType())};
  for (Row &row : rows)
    for (Form &form : row.results)
      form.padding = paddingOf(op);
  return rows;
}

/// Groups `values` by parameter, with the names and formats that the store has.
static void describeParams(ValueRange values, const OpInfo &info, bool isOutput,
                           SmallVectorImpl<CallParam> &params) {
  ArrayRef<ParameterInfo> parameters = isOutput ? info.outputs : info.inputs;
  SmallVector<size_t> owners = assign(parameters, values.size());
  for (auto [index, value] : llvm::enumerate(values)) {
    if (owners.empty()) {
      std::string name = (isOutput ? "y" : "x") + std::to_string(index);
      params.push_back(
          {ParamKind::Required, {{describeTensor(value, name), value}}});
      continue;
    }
    size_t owner = owners[index];
    const ParameterInfo &parameter = parameters[owner];
    if (params.size() == owner)
      params.push_back({parameter.variadic   ? ParamKind::Variadic
                        : parameter.optional ? ParamKind::Optional
                                             : ParamKind::Required});
    bool named =
        llvm::any_of(info.aiCoreKernels, [&](const KernelInfo &kernel) {
          ArrayRef<PortInfo> ports = isOutput ? kernel.outputs : kernel.inputs;
          return owner < ports.size() && ports[owner].format == originOf(value);
        });
    std::string name =
        parameter.name + (parameter.variadic
                              ? std::to_string(params.back().tensors.size())
                              : "");
    params.back().tensors.push_back(
        {describeTensor(value, name, named ? originOf(value) : Format::ND),
         value});
  }
}

static OperatorCall callFor(GenericOp op, StringRef) {
  static const OpInfo unknown;
  FailureOr<Target> target = lookupTarget(op);
  const OpInfo &info = succeeded(target) ? target->op(op.getOpType()) : unknown;
  OperatorCall call(op.getContext());
  describeParams(op.getInputs(), info, /*isOutput=*/false, call.inputs);
  describeParams(op.getOutputs(), info, /*isOutput=*/true, call.outputs);
  if (DictionaryAttr given = op.getCallAttrsAttr())
    for (NamedAttribute attribute : given)
      call.attributes.push_back({attribute.getName(), attribute.getValue()});
  auto position = [&](const CallAttribute &attribute) {
    return std::pair(llvm::find(info.attributes, attribute.name.getValue()),
                     attribute.name.getValue());
  };
  std::ranges::sort(call.attributes, {}, position);
  return call;
}

void ge::addGeneric(Registry &registry) {
  registry.add<GenericOp>(typeOf, rowsFor, callFor);
}
