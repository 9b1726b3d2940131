#ifndef TBE_ATTRIBUTES_TD
#define TBE_ATTRIBUTES_TD

include "mlir/IR/TensorEncoding.td"
include "tbe/Dialect/IR/TbeEnums.td"

class Tbe_Attr<string name, string attrMnemonic, list<Trait> traits = []>
    : AttrDef<Tbe_Dialect, name, traits> {
  let mnemonic = attrMnemonic;
}

class Tbe_Optional<string type> : OptionalParameter<"std::optional<" # type # ">">;
def Tbe_Flag : DefaultValuedParameter<"bool", "false">;
def Tbe_OptionalFlag : Tbe_Optional<"bool"> {
  let printer = "$_printer << *$_self";
}
def Tbe_OptionalDims : OptionalParameter<"::mlir::DenseI64ArrayAttr">;

def Tbe_RangeAttr : Tbe_Attr<"Range", "range"> {
  let summary = "Inclusive bounds on dims or values";
  let description = [{
    One entry for each dim or element, such as `[1:8, 3, 1:?]`. `3` is short for
    `3:3`, and `?` is unbounded.
  }];
  let parameters = (ins ArrayRefParameter<"::tbe::Interval">:$intervals);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// Prints only the square brackets, as other attributes do.
    void printBare(::mlir::AsmPrinter &printer) const;
  }];
}

def Tbe_OptionalRange : OptionalParameter<"::tbe::RangeAttr"> {
  let printer = "$_self.printBare($_printer)";
}

def Tbe_SizesAttr : Tbe_Attr<"Sizes", "sizes",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let summary = "Formulas for dims that are known only at run time";
  let description = [{
    As the encoding of a row-major tensor, it gives every dim in terms of symbols,
    each of which is a dim of one of the function's arguments:
    ```mlir
    tensor<?x?x64xf16, #tbe.sizes<(n = 1:8, past = 0:?) [n, past + 1, 64]>>
    ```
    A formula has `+`, `-`, `*`, `floordiv(a, b)`, `min(a, b)` and `max(a, b)`. Ops
    and `#tbe.layout` hold the same without `#tbe.sizes<>`.
  }];
  let parameters = (ins AttrParameter<"::tbe::Sizes", "", "::llvm::ArrayRef<::tbe::Size>">:$values);
  let skipDefaultBuilders = 1;
  let builders = [AttrBuilder<(ins "::llvm::ArrayRef<::tbe::Size>":$values), [{
    return $_get($_ctxt, ::tbe::Sizes(values));
  }]>];
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    static ::mlir::ParseResult parseBare(::mlir::AsmParser &parser, SizesAttr &result);
    void printBare(::mlir::AsmPrinter &printer) const;
  }];
  let returnType = "::llvm::ArrayRef<::tbe::Size>";
  let convertFromStorage = "$_self.getValues()";
  let constBuilderCall = "::tbe::SizesAttr::get($_builder.getContext(), $0)";
}

def Tbe_LayoutParameter : AttrParameter<"::tbe::Layout", ""> {
  let cppAccessorType = "const ::tbe::Layout &";
}

def Tbe_LayoutAttr : Tbe_Attr<"Layout", "layout",
    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let summary = "How a tensor is arranged in device memory";
  let description = [{
    The tensor keeps its origin shape, and the storage shape is computed:
    `tensor<8x3x32x32xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16>>` is stored as
    8x1x32x32x16. `#tbe.layout<NCHW>` only names the axes. These keys may follow,
    in any order:

    | Key | Meaning |
    |---|---|
    | `c0 = 16` | the tile width, for a format whose name does not fix it |
    | `groups = 32` | the convolution groups of a FRACTAL_Z or FRACTAL_Z_3D filter |
    | `axes = NC` | the axes that the dims of a low-rank tensor stand for |
    | `rnn = [20, 33]` | the input, hidden and, optionally, state size of an RNN format |
    | `range = [1:8, 3, 32, 32]` | bounds on each origin dim |
    | `sizes = (n = 1:8) [n, 3, 32, 32]` | in a tensor type, a formula for each, in place of `range` |

    The verifier checks rules L1 to L16.
  }];
  let parameters = (ins
    Tbe_LayoutParameter:$value,
    Tbe_OptionalRange:$range,
    OptionalParameter<"::tbe::SizesAttr">:$sizes);
  let builders = [AttrBuilder<(ins "const ::tbe::Layout &":$value,
                                   CArg<"RangeAttr", "{}">:$range), [{
    return $_get($_ctxt, value, range, SizesAttr());
  }]>];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tbe_PlacementAttr : Tbe_Attr<"Placement", "placement"> {
  let summary = "The memory that holds an operand";
  let description = [{
    For example `<l1, offset = 4096>` or `<ddr, base = weight>`. The offset is in
    bytes.
  }];
  let parameters = (ins
    EnumParameter<Tbe_MemorySpace>:$space,
    DefaultValuedParameter<"::tbe::DdrBase", "::tbe::DdrBase::Workspace">:$base,
    DefaultValuedParameter<"int64_t", "0">:$offset);
  let assemblyFormat = "`<` $space (`,` struct($base, $offset)^)? `>`";
  let genVerifyDecl = 1;
}

def Tbe_SliceAttr : Tbe_Attr<"Slice", "slice"> {
  let summary = "The part of a tensor that one kernel touches";
  let description = [{
    All shapes are storage shapes. For an input, `valid` is the window to read
    and `offset` its start. For an output, `valid` is the enclosing tensor and
    `offset` the output's place in it. `thread` is one thread's share, `total` the
    shape before the tensor was split, and `index` the number of this piece.
  }];
  let parameters = (ins
    Tbe_OptionalDims:$valid, Tbe_OptionalDims:$offset, Tbe_OptionalDims:$thread,
    Tbe_OptionalDims:$total, DefaultValuedParameter<"int64_t", "0">:$index);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tbe_L1Attr : Tbe_Attr<"L1", "l1"> {
  let summary = "An operand's part in L1 fusion";
  let description = [{
    `fusion` is `depth` or `breadth`. With `staging = reserved` the kernel gets
    `staging_size` bytes of L1 to stage this input in; with `dummy` it gets a
    placeholder argument. `uses_workspace` and `workspace_size` describe the
    operator's own L1 scratch.
  }];
  let parameters = (ins
    Tbe_Optional<"::tbe::L1Fusion">:$fusion,
    Tbe_Optional<"::tbe::L1Staging">:$staging,
    Tbe_Optional<"int64_t">:$staging_size,
    Tbe_Flag:$uses_workspace,
    Tbe_Optional<"int64_t">:$workspace_size);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tbe_ConstAttr : Tbe_Attr<"Const", "const"> {
  let summary = "The value of a constant operand";
  let description = [{
    `<value = dense<[0, 2, 1]> : tensor<3xi32>>` lists the elements in storage
    order. `<>` is a constant whose value is unknown, and
    `<range = [1:8, 0:?]>` bounds each element of one.
  }];
  let parameters = (ins
    OptionalParameter<"::mlir::DenseElementsAttr">:$value,
    Tbe_OptionalRange:$range);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tbe_TensorDescAttr : Tbe_Attr<"TensorDesc", "tensor_desc"> {
  let summary = "All that CANN can say about one operand";
  let description = [{
    The typed form of `te::TbeOpTensor`. It starts with the origin shape and the
    data type, as in `1x3x?x224xf16` or `*xf32`, and the layout:

    ```mlir
    #tbe.tensor_desc<1x20x8x8xf16, <NCHW as NC1HWC0, c0 = 16>, name = "x",
                     placement = <l1, offset = 0>, l1 = <fusion = depth>>
    ```

    The storage shape, the storage range and the size of the C axis are computed.
    The keys `irregular_storage`, `storage_range` and `c_axis` state them only
    where they differ from that. The verifier checks rules D1 to D18.
  }];
  let parameters = (ins
    "::mlir::TensorType":$tensor,
    "::tbe::LayoutAttr":$layout,
    OptionalParameter<"::mlir::StringAttr">:$name,
    Tbe_OptionalDims:$irregular_storage,
    Tbe_OptionalRange:$storage_range,
    Tbe_Optional<"int64_t">:$c_axis,
    OptionalParameter<"::tbe::ConstAttr">:$constant,
    Tbe_OptionalRange:$value_range,
    OptionalParameter<"::tbe::PlacementAttr">:$placement,
    OptionalParameter<"::tbe::SliceAttr">:$slice,
    OptionalParameter<"::tbe::L1Attr">:$l1,
    Tbe_Optional<"::tbe::AtomicKind">:$atomic,
    Tbe_OptionalFlag:$from_const,
    Tbe_OptionalFlag:$first_layer,
    Tbe_Flag:$null_output,
    Tbe_Flag:$placeholder_shape,
    Tbe_Flag:$list_shapes);
  let assemblyFormat = [{
    `<` custom<BareTensor>($tensor) `,` $layout
    (`,` struct($name, $irregular_storage, $storage_range, $c_axis, $constant,
                $value_range, $placement, $slice, $l1, $atomic, $from_const,
                $first_layer, $null_output, $placeholder_shape, $list_shapes)^)? `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Checks this attribute and those inside it. `get` does not, in a build of
    /// MLIR without assertions. The readers below need a valid descriptor.
    ::llvm::LogicalResult verifyAll(EmitErrorFn emitError) const;

    /// Also checks the rules that depend on which way the data flows.
    ::llvm::LogicalResult verifyUse(EmitErrorFn emitError, bool isOutput) const;

    DataType getDataType() const;
    Format getOriginFormat() const { return getLayout().getValue().origin; }
    Format getStorageFormat() const { return getLayout().getValue().storage; }

    /// Empty if the rank is unknown.
    std::optional<Shape> getOriginShape() const;
    std::optional<Shape> getStorageShape() const;

    /// Empty if no range is set.
    std::optional<ShapeRange> getOriginBounds() const;
    std::optional<ShapeRange> getStorageBounds() const;

    /// Empty if a dim is unknown, or the data type has no fixed size.
    std::optional<int64_t> getByteSize() const;

    /// The unpadded size of origin axis C, if there is one and it is known.
    std::optional<int64_t> getChannels() const;

    /// Whether a launch needs no buffer for this operand.
    bool hasValue() const { return getConstant() && getConstant().getValue(); }
  }];
}

def Tbe_ParamAttr : Tbe_Attr<"Param", "param"> {
  let summary = "The tensors given for one parameter of an operator";
  let description = [{
    A `required` parameter has one, an `optional` one at most one, and a
    `variadic` one at least one. `tbe.launch` has a shorter syntax for these.
  }];
  let parameters = (ins
    EnumParameter<Tbe_ParamKind>:$kind,
    OptionalArrayRefParameter<"::tbe::TensorDescAttr">:$tensors);
  let assemblyFormat = "`<` $kind (`,` $tensors^)? `>`";
  let genVerifyDecl = 1;
}

def Tbe_KernelAttr : Tbe_Attr<"Kernel", "kernel"> {
  let summary = "The kernel chosen for an operator";
  let description = [{
    `<ai_core "Conv2D">` or `<ai_cpu "Add">` names an engine and a GE operator, and
    `<ai_core "aclnnAdd" by "aclnn">` a kernel of another back end.
    `<view>` launches nothing: the result is its operand's bytes.
  }];
  let parameters = (ins
    EnumParameter<Tbe_Engine>:$engine,
    OptionalParameter<"::mlir::StringAttr">:$op_type,
    OptionalParameter<"::mlir::StringAttr">:$backend);
  let builders = [AttrBuilder<(ins "Engine":$engine, "::mlir::StringAttr":$type), [{
    return $_get($_ctxt, engine, type, ::mlir::StringAttr());
  }]>];
  let assemblyFormat = "`<` $engine `` custom<OptionalString>($op_type) (`by` $backend^)? `>`";
  let extraClassDeclaration = "::llvm::StringRef getBackendName() const;";
  let genVerifyDecl = 1;
}

def Tbe_SlotAttr : Tbe_Attr<"Slot", "slot"> {
  let summary = "Where a result is kept";
  let description = [{
    `<arena 512>` is a byte offset in the arena, and `<output 0>` the caller's
    buffer for that result of the function, or the state that it is. `<scratch 0>` holds a value inside a
    fused group, if that group has to run member by member. `<bin 2>` holds tensors
    of unbounded size, in a part of the arena that is measured at run time.
  }];
  let parameters = (ins EnumParameter<Tbe_SlotKind>:$kind, "int64_t":$position);
  let assemblyFormat = "`<` $kind $position `>`";
}

def Tbe_TargetAttr : Tbe_Attr<"Target", "target"> {
  let summary = "The chip that a module is compiled for";
  let description = [{
    `#tbe.target<"Ascend310P3">` takes the built-in description. The paths of
    CANN's own files may follow, as in `op_info = ["my_ops.ini"]` and
    `platform_config = "Ascend310P3.ini"`. `backend = "ge"` allows only that one.
    `time_figures = "times.ini"` replaces the figures of the time model.
  }];
  let parameters = (ins
    StringRefParameter<>:$soc_version,
    OptionalParameter<"::mlir::ArrayAttr">:$op_info,
    OptionalParameter<"::mlir::StringAttr">:$platform_config,
    OptionalParameter<"::mlir::StringAttr">:$backend,
    OptionalParameter<"::mlir::StringAttr">:$time_figures);
  let builders = [AttrBuilder<(ins "::llvm::StringRef":$socVersion), [{
    return $_get($_ctxt, socVersion, ::mlir::ArrayAttr(), ::mlir::StringAttr(),
                 ::mlir::StringAttr(), ::mlir::StringAttr());
  }]>];
  let assemblyFormat = [{
    `<` $soc_version (`,` struct($op_info, $platform_config, $backend, $time_figures)^)? `>`
  }];
  let genVerifyDecl = 1;
}

#endif // TBE_ATTRIBUTES_TD
