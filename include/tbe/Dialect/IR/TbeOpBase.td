#ifndef TBE_OP_BASE_TD
#define TBE_OP_BASE_TD

include "mlir/Interfaces/SideEffectInterfaces.td"
include "tbe/Dialect/IR/TbeAttributes.td"
include "tbe/Dialect/IR/TbeInterfaces.td"

class Tbe_Op<string mnemonic, list<Trait> traits = []> : Op<Tbe_Dialect, mnemonic, traits>;

def Tbe_CubeTensor : TensorOf<[F16, BF16, F32]>;
def Tbe_IndexTensor : TensorOf<[I32, I64]>;
def Tbe_FloatTensor : TensorOf<[F16, BF16, F32, F64]>;
def Tbe_Tensor : TensorOf<[F16, BF16, F32, F64, I1, I8, I16, I32, I64, UI8, UI16, UI32, UI64]>;

class Tbe_FixedIntsAttr<int count, list<AttrConstraint> bounds, string fallback>
    : DefaultValuedOptionalAttr<
          ConfinedAttr<DenseI64ArrayAttr, !listconcat([DenseArrayCount<count>], bounds)>,
          "::llvm::ArrayRef<int64_t>(" # fallback # ")"> {
  let convertFromStorage = "$_self.asArrayRef()";
}
def Tbe_StepsAttr : Tbe_FixedIntsAttr<2, [DenseArrayStrictlyPositive<DenseI64ArrayAttr>], "::tbe::detail::kUnitSteps">;
def Tbe_PadsAttr : Tbe_FixedIntsAttr<4, [DenseArrayNonNegative<DenseI64ArrayAttr>], "::tbe::detail::kNoPads">;

// An operator that becomes a kernel, by default with one result.
// `syntax` goes before the kernel and `types` after it.
class Tbe_KernelOp<string mnemonic, dag ownArguments, string syntax, string types,
                   list<string> overrides = [], list<Trait> traits = []>
    : Tbe_Op<mnemonic, !listconcat(traits, [
          Pure, DeclareOpInterfaceMethods<Tbe_ShapeRuleOpInterface>, Tbe_KernelOpInterface])> {
  let arguments = !con(ownArguments, (ins OptionalAttr<Tbe_KernelAttr>:$kernel));
  let results = (outs Tbe_Tensor:$result);
  let assemblyFormat = syntax # " (`on` $kernel^)? attr-dict `:` " # types;
  code moreDeclarations = "";
  let extraClassDeclaration = !interleave(overrides, "\n") # "\n" # moreDeclarations;
}

defvar Tbe_Unary = "type($input) `->` type($result)";
defvar Tbe_Functional = "functional-type(operands, results)";
defvar Tbe_Fuses = "FusionPattern getFusionPattern();";
defvar Tbe_MayBeView = "bool keepsBytes();";
defvar Tbe_Decomposes = "Decomposition decompose(ExprBuilder &builder);";
defvar Tbe_OnCube = "bool isProduct() { return true; }";
defvar Tbe_MovesAll = "::mlir::ValueRange getMovedOperands() { return (*this)->getOperands(); }";
defvar Tbe_Ranges = "Numerics getNumerics(::llvm::ArrayRef<Magnitude> operands);";
defvar Tbe_Moves = [{
  Numerics getNumerics(::llvm::ArrayRef<Magnitude> operands) {
    return {Rounding::Moves, Magnitude::among(operands)};
  }
}];

#endif // TBE_OP_BASE_TD
