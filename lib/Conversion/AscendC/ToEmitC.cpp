// A kernel in the EmitC dialect, and its text.
//
// EmitC numbers its variables. So each of ours is declared under a name of its
// own, and `printSource` gives those names to arguments and loop counters too.

#include "Stages.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Target/Cpp/CppEmitter.h"
#include "llvm/ADT/ScopedHashTable.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace mlir;
using namespace tbe;
using namespace tbe::ascendc;

static StringRef spell(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return element.isF32() ? "float" : element.isF16() ? "half" : "bfloat16_t";
  if (element.isUnsignedInteger())
    return element.isInteger(8) ? "uint8_t" : "uint32_t";
  return element.isInteger(8)    ? "int8_t"
         : element.isInteger(32) ? "int32_t"
                                 : "int64_t";
}

static std::string spell(float value) {
  if (std::isnan(value))
    return "__builtin_nanf(\"\")";
  if (std::isinf(value))
    return value < 0 ? "-__builtin_inff()" : "__builtin_inff()";
  char digits[32];
  std::string text(digits, std::to_chars(digits, std::end(digits), value).ptr);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

namespace {
class Converter {
public:
  Converter(func::FuncOp kernel, const VectorUnit &unit)
      : kernel(kernel), unit(unit), builder(kernel.getLoc(), kernel) {}

  FailureOr<Operation *> run();

private:
  /// How tightly an expression binds.
  enum Level : uint8_t { Choice, Both, Less, Sum, Product, Atom };
  struct Expression {
    std::string text;
    Level level = Atom;
  };

  std::string textOf(Value value, Level least = Choice) const {
    const Expression &own = expressions.at(value);
    return own.level < least ? "(" + own.text + ")" : own.text;
  }
  std::string declare(Value value, StringRef otherwise);
  Value literal(const std::string &text);
  void line(const Twine &text, ValueRange arguments = {});
  void comment(Operation *op);
  void call(StringRef callee, ArrayRef<std::string> arguments);
  StringRef helper(StringRef name) { return helpers.emplace_back(name); }

  std::optional<Expression> express(Operation *op);
  void convert(ComputeOp op);
  template <typename Copy>
  void convertCopy(Copy op);
  LogicalResult convertQueuing(Operation *op);
  LogicalResult convert(Block &block);
  void declareBuffers();

  func::FuncOp kernel;
  const VectorUnit &unit;
  ImplicitLocOpBuilder builder;
  DenseMap<Value, Expression> expressions;
  /// The variables that are in scope.
  SmallVector<std::string> names;
  SmallVector<StringRef> helpers;
  StringRef label;
};
} // namespace

std::string Converter::declare(Value value, StringRef otherwise) {
  auto named = dyn_cast<NameLoc>(value.getLoc());
  std::string stem = (named ? named.getName().getValue() : otherwise).str(),
              name = stem;
  for (int count = 2; llvm::is_contained(names, name); ++count)
    name = stem + std::to_string(count);
  expressions[value] = {names.emplace_back(name)};
  return name;
}

Value Converter::literal(const std::string &text) {
  return emitc::LiteralOp::create(builder, builder.getI64Type(), text);
}

void Converter::line(const Twine &text, ValueRange arguments) {
  emitc::VerbatimOp::create(builder, text.str(), arguments);
}

void Converter::comment(Operation *op) {
  if (auto text = op->getAttrOfType<StringAttr>(AscendCDialect::kCommentAttr))
    for (StringRef part : llvm::split(text.getValue(), '\n'))
      line("// " + part);
}

void Converter::call(StringRef callee, ArrayRef<std::string> arguments) {
  emitc::CallOpaqueOp::create(
      builder, TypeRange(), callee,
      llvm::map_to_vector(
          arguments, [&](const std::string &text) { return literal(text); }));
}

std::optional<Converter::Expression> Converter::express(Operation *op) {
  auto x = [&](unsigned index, Level least = Choice) {
    return textOf(op->getOperand(index), least);
  };
  auto infix = [&](const char *symbol, Level level) {
    return Expression{x(0, level) + symbol + x(1, Level(level + 1)), level};
  };
  auto function = [&](StringRef name) {
    return Expression{helper(name).str() + "(" + x(0) + ", " + x(1) + ")"};
  };
  using Result = std::optional<Expression>;
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::ConstantOp constant) -> Result {
        if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
          return {{spell(static_cast<float>(real.getValueAsDouble()))}};
        if (std::optional<int64_t> number =
                getConstantIntValue(constant.getResult()))
          return {{std::to_string(*number)}};
        return std::nullopt;
      })
      .Case([&](arith::AddIOp sum) {
        int64_t term = getConstantIntValue(sum.getRhs()).value_or(0);
        return term < 0
                   ? Expression{x(0, Sum) + " - " + std::to_string(-term), Sum}
                   : infix(" + ", Sum);
      })
      // clang-format off
      .Case([&](arith::SubIOp)       { return infix(" - ", Sum); })
      .Case([&](arith::MulIOp)       { return infix(" * ", Product); })
      .Case([&](arith::DivSIOp)      { return infix(" / ", Product); })
      .Case([&](arith::RemSIOp)      { return infix(" % ", Product); })
      .Case([&](arith::AndIOp)       { return infix(" && ", Both); })
      .Case([&](arith::MinSIOp)      { return function("Least"); })
      .Case([&](arith::MaxSIOp)      { return function("Most"); })
      .Case([&](arith::FloorDivSIOp) { return function("DivideDown"); })
      .Case([&](BlockIdxOp)          { return Expression{"GetBlockIdx()"}; })
      .Case([&](GetValueOp)          { return Expression{x(0) + ".GetValue(" + x(1) + ")"}; })
      .Case([&](arith::SelectOp)     { return Expression{x(0, Both) + " ? " + x(1) + " : " + x(2), Choice}; })
      // clang-format on
      .Case([&](arith::CmpIOp compare) -> Result {
        if (compare.getPredicate() == arith::CmpIPredicate::sgt)
          return infix(" > ", Less);
        if (compare.getPredicate() == arith::CmpIPredicate::slt)
          return infix(" < ", Less);
        return std::nullopt;
      })
      .Case<arith::IndexCastOp, arith::SIToFPOp>([&](auto cast) {
        return Expression{"static_cast<" + spell(cast.getType()).str() + ">(" +
                          x(0) + ")"};
      })
      .Default(std::nullopt);
}

void Converter::convert(ComputeOp op) {
  if (auto named = dyn_cast<NameLoc>(op.getLoc());
      named && std::exchange(label, named.getName()) != named.getName())
    line("// " + label);
  SmallVector<std::string> arguments;
  bool takesHalf = getElementTypeOrSelf(op.getOperand(0)).isF16();
  for (Value operand : op->getOperands())
    arguments.push_back(takesHalf && operand.getType().isF32()
                            ? "static_cast<half>(" + textOf(operand) + ")"
                            : textOf(operand));
  if (op.getMode())
    arguments.insert(arguments.end() - 1, op.getMode()->str());
  StringRef name = stringifyRoutine(op.getRoutine());
  call(op.isBasic() ? name : helper(name), arguments);
}

template <typename Copy>
void Converter::convertCopy(Copy op) {
  constexpr bool kLoads = std::is_same_v<Copy, LoadOp>;
  SmallVector<std::string> arguments = {textOf(op.getGlobal()),
                                        textOf(op.getTile())};
  if (!isZeroInteger(op.getOffset()))
    arguments[0] += "[" + textOf(op.getOffset()) + "]";
  if (kLoads)
    std::swap(arguments[0], arguments[1]);
  auto pitch = static_cast<int64_t>(op.getPitch());
  if (op.getWhole() && isOneInteger(op.getRows()))
    return call("DataCopy",
                {arguments[0], arguments[1], textOf(op.getColumns())});
  if (op.getWhole() && isConstantIntValue(op.getColumns(), pitch) &&
      isConstantIntValue(op.getStride(), pitch))
    return call("DataCopy", {arguments[0], arguments[1],
                             textOf(op.getRows(), Product) + " * " +
                                 std::to_string(pitch)});
  arguments.append({textOf(op.getRows()), textOf(op.getColumns()),
                    textOf(op.getStride()), std::to_string(pitch)});
  if constexpr (!kLoads)
    if (op.getTail()) {
      arguments.push_back(textOf(op.getTail()));
      return call(helper(op.getMerges() ? "CopyOutShort" : "CopyOutRagged"),
                  arguments);
    }
  call(helper(kLoads ? "CopyIn" : "CopyOut"), arguments);
}

/// A queued tile is named after the tensor that it is a part of.
static std::string nameOfTile(AllocTensorOp alloc) {
  Operation *op = alloc;
  for (; op; op = op->getNextNode())
    if (isa<LoadOp, StoreOp>(op) &&
        isa<StoreOp>(op) ==
            alloc.getQueue().getDefiningOp<QueueOp>().getOutput())
      if (auto named = dyn_cast<NameLoc>(op->getOperand(1).getLoc()))
        return named.getName().str() + "Tile";
  return "queued";
}

LogicalResult Converter::convertQueuing(Operation *op) {
  if (!isa<AllocTensorOp, DeQueOp, EnQueOp, FreeTensorOp>(op) ||
      !op->getOperand(0).getDefiningOp<QueueOp>())
    return op->emitOpError("has no form in Ascend C");
  std::string queue = textOf(op->getOperand(0));
  if (auto alloc = dyn_cast<AllocTensorOp>(op)) {
    StringRef type = spell(alloc.getType());
    line("LocalTensor<" + type + "> " + declare(alloc, nameOfTile(alloc)) +
         " = " + queue + ".AllocTensor<" + type + ">();");
  } else if (auto next = dyn_cast<DeQueOp>(op)) {
    auto last = dyn_cast_or_null<EnQueOp>(op->getPrevNode());
    if (!last)
      return op->emitOpError("must follow its ascendc.enque");
    std::string name = textOf(last.getTile());
    expressions[next] = {name};
    line(name + " = " + queue + ".DeQue<" + spell(next.getType()) + ">();");
  } else {
    call(queue + (isa<EnQueOp>(op) ? ".EnQue" : ".FreeTensor"),
         textOf(op->getOperand(1)));
  }
  return success();
}

LogicalResult Converter::convert(Block &block) {
  size_t outer = names.size();
  for (Operation &op : block.without_terminator()) {
    if (std::optional<Expression> value = express(&op)) {
      Value result = op.getResult(0);
      if (isa<NameLoc>(op.getLoc()))
        line("const int64_t " + declare(result, "") + " = " + value->text +
             ";");
      else
        expressions[result] = *std::move(value);
      continue;
    }
    OpBuilder::InsertionGuard guard(builder);
    auto inside = [&](Block &target, auto before) {
      builder.setInsertionPointToStart(&target);
      size_t visible = names.size();
      before();
      label = {};
      LogicalResult result = convert(op.getRegion(0).front());
      names.truncate(visible);
      return result;
    };
    LogicalResult converted =
        llvm::TypeSwitch<Operation *, LogicalResult>(&op)
            .Case([&](scf::ForOp loop) -> LogicalResult {
              if (loop.getNumResults() != 0)
                return loop.emitOpError("cannot carry values in a kernel");
              Value first = literal(textOf(loop.getLowerBound())),
                    end = literal(textOf(loop.getUpperBound(), Sum)),
                    step = literal(textOf(loop.getStep()));
              auto own = emitc::ForOp::create(builder, first, end, step);
              return inside(*own.getBody(), [&] {
                line("const int64_t " +
                         declare(loop.getInductionVar(), "index") + " = {};",
                     own.getInductionVar());
              });
            })
            .Case([&](scf::IfOp branch) -> LogicalResult {
              if (branch.elseBlock())
                return branch.emitOpError("can have no else in a kernel");
              line("");
              comment(branch);
              auto own = emitc::IfOp::create(
                  builder,
                  emitc::LiteralOp::create(builder, builder.getI1Type(),
                                           textOf(branch.getCondition())),
                  /*withElseRegion=*/false);
              if (own.getThenRegion().front().empty()) {
                builder.setInsertionPointToEnd(&own.getThenRegion().front());
                emitc::YieldOp::create(builder);
              }
              return inside(own.getThenRegion().front(), [] {});
            })
            .Case([&](AllocOp alloc) -> LogicalResult {
              if (!alloc.getOffset())
                return alloc.emitOpError(
                    "has no place yet; run --ascendc-assign-buffers first");
              StringRef type = spell(alloc.getType());
              line("LocalTensor<" + type + "> " +
                   declare(alloc, type == "uint32_t"  ? "offsets"
                                  : type == "uint8_t" ? "mask"
                                                      : "tmp") +
                   " = work.GetWithOffset<" + type + ">(" +
                   Twine(alloc.getType().getNumElements()) + ", " +
                   Twine(*alloc.getOffset()) + ");");
              return success();
            })
            .Case<LoadOp, StoreOp>(
                [&](auto copy) { return convertCopy(copy), success(); })
            .Case([&](ComputeOp call) { return convert(call), success(); })
            .Case([&](BarrierOp) {
              return call("PipeBarrier<PIPE_V>", {}), success();
            })
            .Case([&](QueueOp queue) {
              std::string name =
                  declare(queue, queue.getOutput() ? "outQueue" : "inQueue");
              line(Twine("TQue<TPosition::") +
                   (queue.getOutput() ? "VECOUT" : "VECIN") + ", 1> " + name +
                   ";");
              call("pipe.InitBuffer",
                   {name, "2", std::to_string(queue.getBytes())});
              return success();
            })
            .Default([&](Operation *other) { return convertQueuing(other); });
    if (failed(converted))
      return failure();
  }
  names.truncate(outer);
  return success();
}

void Converter::declareBuffers() {
  for (BlockArgument argument : kernel.getArguments()) {
    if (!isa<MemRefType>(argument.getType()))
      continue;
    std::string pointer = textOf(argument), name = pointer + "Gm";
    StringRef type = spell(argument.getType());
    line("GlobalTensor<" + type + "> " + name + ";");
    call(name + ".SetGlobalBuffer",
         {("reinterpret_cast<__gm__ " + type + " *>(" + pointer + ")").str()});
    expressions[argument] = {name};
  }
  line("");
  line("TPipe pipe;");
  int64_t bytes = 0;
  kernel.walk([&](AllocOp alloc) {
    bytes = std::max<int64_t>(bytes,
                              alloc.getOffset().value_or(0) + bytesOf(alloc));
  });
  if (bytes == 0)
    return;
  line("TBuf<TPosition::VECCALC> work;");
  call("pipe.InitBuffer", {"work", std::to_string(bytes)});
}

FailureOr<Operation *> Converter::run() {
  auto file = emitc::FileOp::create(builder, kernel.getName());
  builder.setInsertionPointToEnd(&file.getBodyRegion().front());
  line("// Generated by tbe-mlir for " + Twine(unit.architecture) + ".");
  emitc::IncludeOp::create(builder, "kernel_operator.h");
  line("\nusing namespace AscendC;");
  auto types =
      llvm::map_to_vector(kernel.getArgumentTypes(), [&](Type type) -> Type {
        return builder.getType<emitc::OpaqueType>(
            isa<MemRefType>(type) ? "GM_ADDR" : "int64_t");
      });
  auto function = emitc::FuncOp::create(builder, kernel.getName(),
                                        builder.getFunctionType(types, {}));
  function.setSpecifiersAttr(
      builder.getStrArrayAttr({"extern \"C\"", "__global__", "__aicore__"}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  for (auto [own, given] :
       llvm::zip_equal(function.getArguments(), kernel.getArguments()))
    line(Twine(isa<MemRefType>(given.getType()) ? "const GM_ADDR "
                                                : "const int64_t ") +
             declare(given, "argument") + " = {};",
         own);
  declareBuffers();
  if (failed(convert(kernel.front()))) {
    file.erase();
    return failure();
  }
  emitc::ReturnOp::create(builder, Value());

  builder.setInsertionPoint(function);
  line(defineHelpers(helpers, unit));
  comment(kernel);
  return file.getOperation();
}

FailureOr<Operation *> ascendc::convertToEmitC(func::FuncOp kernel,
                                               const VectorUnit &unit) {
  return Converter(kernel, unit).run();
}

FailureOr<std::string> ascendc::printSource(Operation *file) {
  std::string numbered, text;
  llvm::raw_string_ostream os(numbered);
  if (failed(emitc::translateToCpp(file, os, /*declareVariablesAtTop=*/false,
                                   cast<emitc::FileOp>(file).getId())))
    return failure();
  // A constant that only names the variable in the header above replaces it.
  size_t header = 0;
  for (StringRef line : llvm::split(StringRef(numbered).rtrim(), '\n')) {
    auto [declaration, value] = line.trim().rtrim(';').split(" = ");
    if (declaration.starts_with("const ") && value.size() > 1 &&
        llvm::isLower(value[0]) &&
        llvm::all_of(value.drop_front(), llvm::isDigit)) {
      StringRef name = declaration.rsplit(' ').second;
      for (size_t at = header; (at = text.find(value, at)) != std::string::npos;
           ++at)
        if (!llvm::isAlnum(text[at - 1]) &&
            !llvm::isAlnum(text[at + value.size()]))
          text.replace(at, value.size(), name);
    } else if (line.trim() != "return;" || line.starts_with("    ")) {
      header = text.size();
      text += line.rtrim().str() + "\n";
    }
  }
  return text;
}
