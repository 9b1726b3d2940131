#include "Scalars.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

Value Scalars::add(Value a, Value b) const {
  return matchPattern(a, m_Zero()) ? b : apply<arith::AddIOp>(a, b);
}

Value Scalars::times(Value a, Value b) const {
  return matchPattern(a, m_Constant()) ? apply<arith::MulIOp>(b, a)
                                       : apply<arith::MulIOp>(a, b);
}

Value Scalars::of(const Size &size) const {
  auto ofAtom = [&](const Size::Atom &atom) {
    if (atom.kind == Size::Atom::Symbol)
      return symbols.at(atom.spelling);
    Value a = of(atom.operands[0]);
    if (atom.kind == Size::Atom::Min)
      return apply<arith::MinSIOp>(a, of(atom.operands[1]));
    if (atom.kind == Size::Atom::Max)
      return apply<arith::MaxSIOp>(a, of(atom.operands[1]));
    Value divisor = of(maxOf(atom.operands[1], 1));
    return atom.operands[0].bounds().min < 0
               ? apply<arith::FloorDivSIOp>(a, divisor)
               : apply<arith::DivSIOp>(a, divisor);
  };
  Value sum = number(0);
  for (const Size::Term &term : size.terms()) {
    Value product = number(term.factor);
    for (const auto &atom : term.atoms)
      product = times(product, ofAtom(*atom));
    sum = add(sum, product);
  }
  return add(sum, number(size.constantTerm()));
}

Value Scalars::named(Value value, const Twine &name) const {
  if (!matchPattern(value, m_Constant()) && !isa<NameLoc>(value.getLoc())) {
    auto loc = NameLoc::get(builder.getStringAttr(name));
    if (auto argument = dyn_cast<BlockArgument>(value))
      argument.setLoc(loc);
    else
      value.getDefiningOp()->setLoc(loc);
  }
  return value;
}
