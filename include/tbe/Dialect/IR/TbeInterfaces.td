#ifndef TBE_INTERFACES_TD
#define TBE_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Tbe_ShapeRuleOpInterface : OpInterface<"ShapeRuleOpInterface"> {
  let cppNamespace = "::tbe";
  let description = [{
    An operator whose result shapes follow from its operands. The verifier checks
    the declared shapes against the rule, and `--tbe-infer-shapes` refines them.
  }];
  let methods = [
    InterfaceMethod<[{
      Needs ranked operands. Emits an error if they can never fit the operator.
    }], "::mlir::FailureOr<::tbe::Sizes>", "inferResultShape",
        (ins "unsigned":$index, "::tbe::Conditions &":$conditions)>,
  ];
  let verify = [{ return ::tbe::detail::verifyShapeRule($_op); }];
  let verifyWithRegions = 1;
}

def Tbe_KernelOpInterface : OpInterface<"KernelOpInterface"> {
  let cppNamespace = "::tbe";
  let description = [{
    An operator that runs as a GE operator. It needs known sizes for all this, and
    what it says holds at every value of their symbols.
  }];
  let methods = [
    InterfaceMethod<[{
      The ways in which the AI Core can run this operator if it computes in
      `dtype`, the preferred ones first.
    }], "::tbe::Rows", "getRows",
        (ins "const ::tbe::Target &":$target, "::tbe::DataType":$dtype)>,
    InterfaceMethod<[{
      The GE operator that the AI CPU and constant folding use.
    }], "::llvm::StringRef", "getDefaultOperator">,
    InterfaceMethod<[{
      How to call GE operator `type`, which is one that a row or
      `getDefaultOperator` names.
    }], "::tbe::OperatorCall", "getCall", (ins "::llvm::StringRef":$type)>,
    InterfaceMethod<[{
      What it does to rounding errors, and how large its first result gets, given
      how large each operand is. The default promises nothing.
    }], "::tbe::Numerics", "getNumerics",
        (ins "::llvm::ArrayRef<::tbe::Magnitude>":$operands), "", "return {};">,
    InterfaceMethod<"Its class for fusion.", "::tbe::FusionPattern",
        "getFusionPattern", (ins), "", "return ::tbe::FusionPattern::Opaque;">,
    InterfaceMethod<[{
      Whether, with the layouts it has now, its result has the very bytes of its
      first operand.
    }], "bool", "keepsBytes", (ins), "", "return false;">,
    InterfaceMethod<[{
      If each operand is one run of the result's bytes, where each starts.
    }], "::llvm::SmallVector<int64_t>", "getOperandOffsets", (ins), "", "return {};">,
    InterfaceMethod<[{
      The origin axis of its input that is cut into parts, whose results add up
      atomically, and how many they are.
    }], "std::optional<std::pair<int64_t, int64_t>>", "getAtomicSplit", (ins), "",
        "return std::nullopt;">,
    InterfaceMethod<"Whether the compiler can compute its results from its operands.", "bool",
        "hasHostKernel", (ins), "", "return true;">,
    InterfaceMethod<"Null until formats are inferred.", "::tbe::KernelAttr",
        "getKernelAttr">,
    InterfaceMethod<"", "void", "setKernelAttr", (ins "::tbe::KernelAttr":$kernel)>,
  ];
  let extraSharedClassDeclaration = [{
    bool isView() {
      ::tbe::KernelAttr kernel = $_op.getKernelAttr();
      return kernel && kernel.getEngine() == ::tbe::Engine::View;
    }

    bool isElementwise() {
      ::tbe::FusionPattern pattern = $_op.getFusionPattern();
      return pattern == ::tbe::FusionPattern::ElemWise ||
             pattern == ::tbe::FusionPattern::Broadcast;
    }
  }];
  let verify = [{ return ::tbe::detail::verifyKernel($_op); }];
  let verifyWithRegions = 1;
}

def Tbe_SlidingWindowOpInterface : OpInterface<"SlidingWindowOpInterface"> {
  let cppNamespace = "::tbe";
  let description = [{
    An operator whose every output row depends on a few rows of its first operand,
    an NCHW image. L1 fusion can cut it into slices of rows. Its GE call has a
    `pads` attribute: top, bottom, left, right.
  }];
  let methods = [InterfaceMethod<"", "::tbe::RowWindow", "getRowWindow">];
}

def Tbe_WeightedOpInterface : OpInterface<"WeightedOpInterface"> {
  let cppNamespace = "::tbe";
  let description = [{
    An operator whose every output channel is linear in one slice of a weight,
    plus an optional bias. A scale or shift for each channel can fold into it.
  }];
  let methods = [
    InterfaceMethod<"The result's channel axis.", "int64_t", "getChannelAxis">,
    InterfaceMethod<"The weight's axis for those channels.", "int64_t",
        "getWeightChannelAxis">,
    InterfaceMethod<"", "::mlir::OpOperand &", "getWeightOperand">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getBiasMutable">,
  ];
}

#endif // TBE_INTERFACES_TD
