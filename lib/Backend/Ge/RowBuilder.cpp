#include "RowBuilder.h"

using namespace mlir;
using namespace tbe;

LayoutAttr RowBuilder::layout(Format origin, Format storage,
                              std::optional<int64_t> c0, int64_t groups) const {
  return LayoutAttr::get(
      op->getContext(),
      Layout{origin, storage, c0.value_or(target.chip().c0(dtype)), groups});
}

SmallVector<LayoutAttr> RowBuilder::images(size_t rank) const {
  using enum Format;
  // H stands for all pixels, since NC1HWC0 does not tell H from W.
  static constexpr std::pair<Format, StringRef> kAxes[] = {
      {NCHW, "NCHW"}, {NHWC, "NHWC"}, {NCHW, "NCH"}, {NHWC, "NHC"},
      {NCHW, "CHW"},  {NHWC, "HWC"},  {NCHW, "NC"},  {NCHW, "CH"},
      {NHWC, "HC"},   {NCHW, "C"}};
  SmallVector<LayoutAttr> layouts;
  for (auto [origin, axes] : kAxes)
    if (axes.size() == rank)
      layouts.push_back(LayoutAttr::get(
          op->getContext(), Layout{origin, NC1HWC0, target.chip().c0(dtype), 1,
                                   rank == 4 ? "" : axes.str()}));
  return layouts;
}

SmallVector<LayoutAttr>
tbe::broadcastLayouts(Operation *op, const Target &target, DataType dtype) {
  if (llvm::all_of(op->getOperands(), isScalar))
    return {};
  RowBuilder rows(op, target, dtype);
  Sizes sizes = sizesOf(op->getResult(0));
  ArrayRef<Size> dims = sizes;
  auto allAgree = [&](auto agrees) {
    return llvm::all_of(op->getOperands(), [&](Value x) {
      return isScalar(x) || agrees(sizesOf(x));
    });
  };
  SmallVector<LayoutAttr> layouts = rows.images(dims.size());
  llvm::erase_if(layouts, [&](LayoutAttr image) {
    return !allAgree([&, c = channelAxis(image)](ArrayRef<Size> x) {
      return x.size() == dims.size() && x[c] == dims[c];
    });
  });
  if (dims.size() >= 2 && rows.wantsNz() && allAgree([&](ArrayRef<Size> x) {
        return x.take_back(2) == dims.take_back(2);
      }))
    layouts.push_back(rows.nz());
  return layouts;
}

Rows tbe::rowMajorRows(KernelOpInterface op, const Target &target,
                       DataType dtype) {
  RowBuilder rows(op, target, dtype);
  rows.addRowMajor(ge::operatorOf(op));
  return rows.take();
}

Row &RowBuilder::append(Engine engine, StringRef type,
                        ArrayRef<LayoutAttr> operands, LayoutAttr result) {
  Row &row = rows.emplace_back(Row{engine, type, {}, {{dtype, result}}});
  Type computed = getElementTypeOrSelf(op->getResult(0));
  auto typeOf = [&](Value value) {
    return getElementTypeOrSelf(value) == computed ? dtype : dataTypeOf(value);
  };
  for (auto [i, operand] : llvm::enumerate(op->getOperands()))
    row.operands.push_back(
        {typeOf(operand), i < operands.size() ? operands[i] : LayoutAttr()});
  // The cube has no bfloat16 bias.
  if (cast<KernelOpInterface>(op).isProduct() && row.operands.size() > 2 &&
      row.operands[2].dtype == DataType::BFloat16)
    row.operands[2].dtype = DataType::Float32;
  for (Value other : op->getResults().drop_front())
    row.results.push_back({typeOf(other)});
  return row;
}

Row *RowBuilder::add(StringRef type, ArrayRef<LayoutAttr> operands,
                     LayoutAttr result) {
  Row &row = append(Engine::AiCore, type, operands, result);
  // In a store, ND stands for any origin format.
  for (Format rowMajor : {Format::ND, plain}) {
    auto port = [&](const Form &form) {
      return PortInfo{form.dtype,
                      form.layout ? form.layout.getValue().storage : rowMajor};
    };
    if (target.op(type).hasAiCoreKernel(llvm::map_to_vector(row.operands, port),
                                        port(row.results[0])))
      return &row;
  }
  rows.pop_back();
  return nullptr;
}

void RowBuilder::addViews(LayoutAttr operand, LayoutAttr result) {
  for (Padding padding : kPaddings) {
    Row &row = append(Engine::View, "", operand, result);
    row.operands[0].padding = row.results[0].padding = padding;
  }
}

void RowBuilder::addLanewise(StringRef type, LayoutAttr blocking) {
  SmallVector<LayoutAttr> operands(op->getNumOperands(), blocking);
  for (Padding padding : kPaddings) {
    Row *row = add(type, operands, blocking);
    if (!row)
      return;
    for (Form &form : llvm::concat<Form>(row->operands, row->results))
      form.padding = padding;
  }
}
