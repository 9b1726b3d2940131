#ifndef TBE_DIALECT_TD
#define TBE_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Tbe_Dialect : Dialect {
  let name = "tbe";
  let cppNamespace = "::tbe";
  let summary = "Tensor programs for Huawei Ascend NPUs";
  let description = [{
    A program starts as a graph of operators on builtin tensors. A tensor always
    has its *origin* shape, the one the framework saw; a `#tbe.layout` encoding
    says how it is stored, and without one it is row-major. `#tbe.sizes` gives a
    formula for each dim that is known only at run time.

    Passes then add decisions to that graph: a layout on each tensor, a kernel on
    each operator, `tbe.fused` groups, and a `tbe.slots` attribute that places
    each result in memory. Last, the graph becomes a list of `tbe.launch`, which
    has buffers for tensors and a `#tbe.tensor_desc` on every operand.

    | Attribute | On | Holds |
    |---|---|---|
    | `tbe.target` | a module | the `#tbe.target` to compile for |
    | `tbe.mixlist`, `tbe.fusion_switches` | a module | what ATC's `--modify_mixlist` and `--fusion_switch_file` say |
    | `tbe.name` | an argument or result | its name in the source model |
    | `tbe.state` | an argument or result | the name of a tensor that the session keeps between runs; on a buffer, its `#tbe.tensor_desc` |
    | `tbe.entry` | a function | its name as one of several entry points over shared weights |
    | `tbe.gear` | a function | nothing; a run takes the entry point that fits its inputs |
    | `tbe.cache_length` | a function | how many tokens the cache of a decoder holds |
    | `tbe.precision` | an operator without a kernel | the `#tbe.precision` that it is to compute in; on a function, `kept` says that they are assigned |
    | `tbe.check_overflow` | a function | nothing; a run fails if float16 overflows |
    | `tbe.check_underflow` | a function | for some inputs, a size; a run fails if all of one is below it, but not zero |
    | `tbe.slots` | an operator | a `#tbe.slot` for each result |
    | `tbe.signals`, `tbe.waits` | an operator | names of tokens: it runs after all that signal one it waits for |
    | `tbe.stream` | an operator | GE's stream label, on which the members of a group must agree |
    | `tbe.scope` | an operator | the number of another compiler's group, for `--tbe-check-fusion` |
    | `tbe.input`, `tbe.output` | a buffer argument | the `#tbe.tensor_desc` of what it holds |
    | `tbe.backend` | a launch | the back end whose kernel it is, unless that is `ge` |
    | `tbe.source` | a generated group, or its launch | the `name` of its kernel, and the `text` and `facts` of its two files |
    | `tbe.in_place` | a launch | nothing; it overwrites a part of its output, and leaves the rest |
    | `tbe.impl` | a launch | keys of the op-compiler JSON that say which Python builds it |
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kTargetAttr = "tbe.target",
        kNameAttr = "tbe.name", kSlotsAttr = "tbe.slots", kInputAttr = "tbe.input",
        kOutputAttr = "tbe.output", kImplAttr = "tbe.impl", kSignalsAttr = "tbe.signals",
        kWaitsAttr = "tbe.waits", kStreamAttr = "tbe.stream", kScopeAttr = "tbe.scope",
        kPrecisionAttr = "tbe.precision", kCheckOverflowAttr = "tbe.check_overflow",
        kStateAttr = "tbe.state", kEntryAttr = "tbe.entry", kGearAttr = "tbe.gear",
        kCacheLengthAttr = "tbe.cache_length", kBackendAttr = "tbe.backend",
        kInPlaceAttr = "tbe.in_place";

    /// The targets whose files this context has read, and what it has registered.
    struct Targets;
    std::shared_ptr<Targets> targets;

  private:
    void registerAttributesAndTypes();

  public:
  }];
}

def Tbe_BufferType : TypeDef<Tbe_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "Device memory";
  let description = [{
    Untyped bytes on the device. A launch says what lies at each offset.
  }];
}

def Tbe_ElementType : TypeDef<Tbe_Dialect, "Element"> {
  let mnemonic = "element";
  let summary = "A CANN data type that MLIR lacks";
  let description = [{
    For example `!tbe.element<qint8>` or `!tbe.element<hifloat8>`. Every other
    data type is builtin: `i1` is bool, `i8` is int8, `ui8` is uint8.
  }];
  let parameters = (ins "::tbe::DataType":$dataType);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

#endif // TBE_DIALECT_TD
