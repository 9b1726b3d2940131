#include "Analysis/Stages.h"
#include "Dialect/IR/Decompositions/Layers.h"
#include "Dialect/IR/KeptConditions.h"
#include "Positions.h"
#include "Runtime/DecoderPorts.h"
#include "tbe/Transforms/Passes.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

namespace tbe {
#define GEN_PASS_DEF_SPLITDECODERPASS
#include "tbe/Transforms/Passes.h.inc"
} // namespace tbe

using namespace mlir;
using namespace tbe;
namespace ports = tbe::decoder;

namespace {
/// An input with the past, and the output that has the new tokens too.
struct Pair {
  std::string name;
  unsigned past, present;
  /// Of the tokens. Empty if the model updates a cache of fixed size itself.
  std::optional<int64_t> axis;
};

/// The ports and symbols of a decoder, which hold for its copies too.
struct Decoder {
  SmallVector<Pair> pairs;
  unsigned logits = 0;
  std::optional<unsigned> mask;
  /// The symbols for the batch, the new tokens, the past, all tokens, and the
  /// size of a cache that the model updates itself.
  SmallVector<std::string> batch, tokens, past, total, capacity;
  Size batchSize = 1;
};
} // namespace

static Value uncast(Value value) {
  auto cast = value.getDefiningOp<CastOp>();
  return cast ? cast.getInput() : value;
}

/// The axis along which `present` is `past` and then other tokens, if it is.
static std::optional<int64_t> growthOf(Value present, Value past) {
  Operation *op = uncast(present).getDefiningOp();
  if (auto concat = dyn_cast_or_null<ConcatOp>(op);
      concat && concat.getNumOperands() == 2 &&
      uncast(concat.getOperand(0)) == past && concat.getAxis() != 0)
    return concat.getAxis();
  auto update = dyn_cast_or_null<UpdateOp>(op);
  auto pad = update ? update.getDest().getDefiningOp<PadOp>() : nullptr;
  if (pad && uncast(pad.getInput()) == past)
    return update.getAxis();
  return std::nullopt;
}

static void addSymbol(SmallVectorImpl<std::string> &symbols, const Size &size) {
  if (const Size::Atom *symbol = size.asSymbol())
    symbols.push_back(symbol->spelling);
}

static LogicalResult readPair(func::FuncOp function, BlockArgument past,
                              StringRef name, int64_t length,
                              Decoder &decoder) {
  StringRef suffix = name;
  if (!suffix.consume_front("past_key_values") && !suffix.consume_front("past"))
    return emitError(past.getLoc())
           << "--kv-cache cannot feed the input '" << name << "'; it knows "
           << llvm::join(llvm::to_vector_of<StringRef>(ports::kInputs), ", ")
           << " and past_key_values.*";
  auto names = llvm::map_to_vector(
      llvm::seq(function.getNumResults()),
      [&](unsigned index) { return outputName(function, index); });
  const auto *found = llvm::find_if(names, [&](StringRef output) {
    return (output.consume_front("present_key_values") ||
            output.consume_front("present")) &&
           output == suffix;
  });
  if (found == names.end())
    return emitError(past.getLoc())
           << "the input '" << name << "' has no output 'present" << suffix
           << "' to pair up with";
  Pair pair{name.str(), past.getArgNumber(),
            static_cast<unsigned>(found - names.begin())};
  Value present = function.front().back().getOperand(pair.present);
  pair.axis = growthOf(present, past);
  Sizes sizes = sizesOf(past);
  bool keepsSize = present.getType() == past.getType() && sizes.size() >= 2 &&
                   (!isStatic(ArrayRef(sizes).drop_front()) ||
                    llvm::is_contained(sizes, Size(length)));
  if (pair.axis ? !sizes[*pair.axis].asSymbol() : !keepsSize)
    return emitError(past.getLoc())
           << "'" << name << "' and '" << *found
           << "' do not pair up: the second must be the first, of an open "
              "length, and then the new tokens, or both must hold "
           << length;
  addSymbol(decoder.batch, sizes[0]);
  for (auto [axis, size] : llvm::drop_begin(llvm::enumerate(sizes)))
    if (!pair.axis || std::cmp_equal(axis, *pair.axis))
      addSymbol(pair.axis ? decoder.past : decoder.capacity, size);
    else if (!size.isStatic())
      return emitError(past.getLoc())
             << "dim " << axis << " of '" << name
             << "' is open; give it with --input-shape";
  decoder.pairs.push_back(std::move(pair));
  return success();
}

static FailureOr<Decoder> readDecoder(func::FuncOp function, int64_t length) {
  Decoder decoder;
  for (BlockArgument input : function.getArguments()) {
    std::string name = inputName(function, input.getArgNumber());
    if (!llvm::is_contained(ArrayRef(ports::kInputs), name)) {
      if (failed(readPair(function, input, name, length, decoder)))
        return failure();
      continue;
    }
    Sizes sizes = sizesOf(input);
    bool isMask = name == ports::kMask;
    if (sizes.size() != (name == ports::kCachePosition ? 1 : 2) ||
        (!isMask && !sizes.back().asSymbol()))
      return emitError(input.getLoc())
             << "--kv-cache needs '" << name
             << "' as a batch of sequences of an open length, not "
             << spell(sizes);
    addSymbol(isMask ? decoder.total : decoder.tokens, sizes.back());
    if (sizes.size() == 2)
      addSymbol(decoder.batch, sizes[0]);
    if (sizes.size() == 2 && sizes[0].isStatic())
      decoder.batchSize = sizes[0];
    if (isMask)
      decoder.mask = input.getArgNumber();
  }
  auto isPresent = [&](unsigned index) {
    return std::ranges::count(decoder.pairs, index, &Pair::present) != 0;
  };
  while (isPresent(decoder.logits))
    ++decoder.logits;
  if (decoder.pairs.empty() || decoder.tokens.empty() ||
      decoder.logits == function.getNumResults() ||
      dimsOf(function.front().back().getOperand(decoder.logits)).size() != 3)
    return emitError(function.getLoc(),
                     "--kv-cache needs a decoder with input_ids, logits, and "
                     "past_key_values.N.key and so on beside present.N.key; "
                     "export it for text-generation-with-past");
  for (const std::string &symbol : decoder.total)
    if (llvm::is_contained(decoder.tokens, symbol) ||
        llvm::is_contained(decoder.past, symbol))
      return emitError(function.getLoc())
             << ports::kMask << " has the dim '" << symbol
             << "', but must cover the past and the new tokens";
  return decoder;
}

/// `logits` for the last token alone, which spares the last product the others.
static Expr lastToken(Expr logits) {
  Operation *op = logits.getDefiningOp();
  auto hasNoTokens = [](Value operand) {
    return dimsOf(operand).size() < 3 && isStatic(sizesOf(operand));
  };
  auto product = dyn_cast_or_null<MatMulOp>(op);
  bool goesByRows = (product && !product.getTransposeLhs()) ||
                    isa_and_present<DequantMatMulOp, CastOp>(op) ||
                    (isa_and_present<ElementwiseOp>(op) &&
                     llvm::all_of(op->getOperands().drop_front(), [](Value x) {
                       return dimsOf(x).size() < 2;
                     }));
  if (logits.size(1) == 1)
    return logits;
  if (!goesByRows || dimsOf(op->getOperand(0)).size() != 3 ||
      !llvm::all_of(op->getOperands().drop_front(), hasNoTokens))
    return logits.slice(1, logits.size(1) - 1, 1);
  ExprBuilder &b = *logits.owner;
  Expr first = b(op->getOperand(0)),
       input = isa<CastOp, ElementwiseOp>(op)
                   ? lastToken(first)
                   : first.slice(1, first.size(1) - 1, 1);
  Operation *copy = b.builder.clone(*op);
  copy->setOperand(0, input);
  copy->getResult(0).setType(UnrankedTensorType::get(logits.element()));
  return b.finish(copy);
}

static DictionaryAttr named(Builder builder, StringRef role, StringRef name) {
  return builder.getDictionaryAttr(
      builder.getNamedAttr(role, builder.getStringAttr(name)));
}

static BlockArgument addArgument(func::FuncOp function, Type type,
                                 StringRef role, StringRef name) {
  Builder builder(function);
  std::ignore = function.insertArgument(
      function.getNumArguments(), type, named(builder, role, name),
      NameLoc::get(builder.getStringAttr(name), function.getLoc()));
  return function.getArguments().back();
}

/// Gives the pair a state, and gives that state's next value. `position` is
/// null in the prefill, where attention reads the new tokens and not the cache.
static Value keepInState(func::FuncOp function, const Pair &pair,
                         int64_t length, Value position) {
  Value past = function.getArgument(pair.past),
        present = function.front().back().getOperand(pair.present);
  if (!pair.axis) {
    past.replaceAllUsesWith(addArgument(function, past.getType(),
                                        TbeDialect::kStateAttr, pair.name));
    return function.front().back().getOperand(pair.present);
  }
  Operation *join = uncast(present).getDefiningOp();
  ImplicitLocOpBuilder builder(join->getLoc(), join);
  ExprBuilder b(builder);
  Expr added = b(join->getOperand(1));
  Sizes sizes = added.sizes();
  sizes[*pair.axis] = length;
  Value state = addArgument(function, getTensorType(sizes, added.element()),
                            TbeDialect::kStateAttr, pair.name);
  Value next =
      update(b(state), added,
             position ? b(position) : b.number(0).expand(sizes[0]), *pair.axis);
  join->getResult(0).replaceAllUsesWith(position ? next : added);
  return b.hasFailed() ? Value() : next;
}

static LogicalResult rewire(func::FuncOp function, const Decoder &decoder,
                            int64_t length, Value position) {
  Operation *exit = function.front().getTerminator();
  ImplicitLocOpBuilder builder(exit->getOperand(decoder.logits).getLoc(), exit);
  ExprBuilder b(builder);
  // As GroupQueryAttention does, which takes a length for each sequence.
  if (const Pair &pair = decoder.pairs[0];
      decoder.mask && pair.axis &&
      uncast(exit->getOperand(pair.present)).getDefiningOp<UpdateOp>())
    function.setArgAttr(*decoder.mask, TbeDialect::kNameAttr,
                        builder.getStringAttr(ports::kCountedMask));
  SmallVector<Value> results = {lastToken(b(exit->getOperand(decoder.logits)))
                                    .unflatten(1, {})
                                    .cast(builder.getF32Type())};
  SmallVector<DictionaryAttr> names = {
      named(builder, TbeDialect::kNameAttr, "logits")};
  for (const Pair &pair : decoder.pairs) {
    results.push_back(keepInState(function, pair, length, position));
    names.push_back(named(builder, TbeDialect::kStateAttr, pair.name));
  }
  if (b.hasFailed() || llvm::is_contained(results, Value()))
    return failure();
  exit->setOperands(results);
  eraseKeepingConditions(function);

  // As bools, it is known to hold nothing but 0 and 1.
  if (decoder.mask) {
    Value mask = function.getArgument(*decoder.mask);
    Type own = mask.getType();
    mask.setType(getTensorType(sizesOf(mask), builder.getI1Type()));
    builder.setInsertionPointToStart(&function.front());
    auto cast = CastOp::create(builder, mask.getLoc(), own, mask, KernelAttr());
    mask.replaceAllUsesExcept(cast, cast);
  }
  retypeFunction(function);
  function.setAllResultAttrs(names);
  BitVector pasts(function.getNumArguments());
  for (const Pair &pair : decoder.pairs) {
    if (Value past = function.getArgument(pair.past); !past.use_empty())
      return emitError(past.user_begin()->getLoc())
             << "this node reads '" << pair.name
             << "' without the new tokens, which --kv-cache cannot give it";
    pasts.set(pair.past);
  }
  return failure(failed(function.eraseArguments(pasts)) ||
                 failed(verify(function)));
}

static SymbolValues valuesFor(const Decoder &decoder, const Size &past,
                              const Size &tokens) {
  SymbolValues values;
  for (const std::string &symbol : decoder.tokens)
    values[symbol] = tokens;
  for (const std::string &symbol : decoder.past)
    values[symbol] = past;
  for (const std::string &symbol : decoder.total)
    values[symbol] = past + tokens;
  return values;
}

/// The ops, other than the caches, that put something after the past.
static SmallVector<Operation *> findJoins(func::FuncOp function,
                                          const Decoder &decoder,
                                          const SymbolValues &values) {
  auto moves = [&](const Size &size) {
    return !substitute(size, values).isStatic();
  };
  DenseSet<Operation *> caches;
  for (const Pair &pair : decoder.pairs)
    caches.insert(uncast(function.front().back().getOperand(pair.present))
                      .getDefiningOp());
  SmallVector<Operation *> joins;
  for (Operation &op : function.getOps()) {
    auto concat = dyn_cast<ConcatOp>(op);
    auto pad = dyn_cast<PadOp>(op);
    auto growsPast = [&](const auto &entry) {
      auto [size, low, high] = entry;
      return moves(low) || (moves(size) && high != 0);
    };
    if (concat ? !caches.contains(concat) &&
                     moves(sizesOf(concat)[concat.getAxis()])
               : pad && !isa<BlockArgument>(uncast(pad.getInput())) &&
                     llvm::any_of(llvm::zip(sizesOf(pad.getInput()),
                                            pad.getLow(), pad.getHigh()),
                                  growsPast))
      joins.push_back(&op);
  }
  return joins;
}

static LogicalResult makeDecode(func::FuncOp function, const Decoder &decoder,
                                int64_t length) {
  Value position =
      addArgument(function,
                  getTensorType(decoder.batchSize,
                                IntegerType::get(function.getContext(), 64)),
                  TbeDialect::kNameAttr, ports::kPosition);
  SymbolValues moving =
      valuesFor(decoder, Size::symbol(kPositionSymbol, {0, length - 1}), 1);
  if (failed(readPositionAtRunTime(function, moving, position)))
    return failure();
  if (!decoder.mask && position.use_empty() && decoder.pairs[0].axis)
    return emitError(function.getLoc())
           << "nothing in this model would hide the part of a cache that is "
              "not yet written; export it with an "
           << ports::kMask;
  SmallVector<Operation *> joins = findJoins(function, decoder, moving);
  specialize(function, valuesFor(decoder, length - 1, 1));
  if (failed(verify(function)) || llvm::any_of(joins, [](Operation *op) {
        return failed(checkIsUniform(op));
      }))
    return failure();
  if (!decoder.mask && !joins.empty())
    return emitError(joins[0]->getLoc())
           << "this mask leaves the whole cache open; export the model with an "
           << ports::kMask;
  return rewire(function, decoder, length, position);
}

namespace {
struct SplitDecoderPass : tbe::impl::SplitDecoderPassBase<SplitDecoderPass> {
  using Base::Base;

  LogicalResult split(int64_t length) {
    FailureOr<func::FuncOp> prefill = onlyGraph(getOperation(), "--kv-cache");
    if (failed(prefill))
      return failure();
    if (length < 2 || length > INT32_MAX)
      return emitError(prefill->getLoc())
             << "--kv-cache is " << length << ", but a cache holds from 2 to "
             << INT32_MAX << " tokens";
    FailureOr<Decoder> decoder = readDecoder(*prefill, length);
    if (failed(decoder))
      return failure();
    SymbolValues fixed;
    for (const std::string &symbol : decoder->batch)
      fixed[symbol] = decoder->batchSize;
    for (const std::string &symbol : decoder->capacity)
      fixed[symbol] = length;
    // Only a mask in full can be moved to any position.
    for (AttentionOp op : llvm::to_vector(prefill->getOps<AttentionOp>())) {
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      if (ExprBuilder steps(builder); op.getCausal())
        op->replaceAllUsesWith(
            op.decompose(steps).value_or(SmallVector<Value>{op}));
    }
    eraseKeepingConditions(*prefill);
    specialize(*prefill, fixed);

    OpBuilder builder(&getContext());
    (*prefill)->setAttr(TbeDialect::kCacheLengthAttr,
                        builder.getI64IntegerAttr(length));
    builder.setInsertionPointAfter(*prefill);
    auto decode = cast<func::FuncOp>(builder.clone(**prefill));
    decode.setName((prefill->getName() + "_" + ports::kDecode).str());
    (*prefill)->setAttr(TbeDialect::kEntryAttr,
                        builder.getStringAttr(ports::kPrefill));
    decode->setAttr(TbeDialect::kEntryAttr,
                    builder.getStringAttr(ports::kDecode));
    if (failed(makeDecode(decode, *decoder, length)))
      return failure();
    // Without a bound, its memory follows the prompt and not the cache.
    specialize(*prefill,
               valuesFor(*decoder, 0, Size::symbol("tokens", {1, {}})));
    return rewire(*prefill, *decoder, length, Value());
  }

  void runOnOperation() override {
    if (failed(split(cacheLength)))
      signalPassFailure();
  }
};
} // namespace
