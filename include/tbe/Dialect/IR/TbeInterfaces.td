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
    An operator that a back end can run. It needs known sizes for all this, and
    what it says holds at every value of their symbols.
  }];
  let methods = [
    InterfaceMethod<[{
      Builds the same in simpler operators, for a chip that lacks this one. Fails,
      having built nothing, if there is no such form.
    }], "::tbe::Decomposition", "decompose", (ins "::tbe::ExprBuilder &":$builder), "",
        "return ::mlir::failure();">,
    InterfaceMethod<"Whether it is worth having only as one launch on the AI Core.", "bool",
        "isComposite", (ins), "", "return false;">,
    InterfaceMethod<"Whether it sums products of its first two operands on the cube.", "bool",
        "isProduct", (ins), "", "return false;">,
    InterfaceMethod<"Whether it never launches anything.", "bool", "isOnlyView", (ins), "",
        "return false;">,
    InterfaceMethod<[{
      If each element of its result is a copy of one from its first operands, those.
    }], "::mlir::ValueRange", "getMovedOperands", (ins), "", "return {};">,
    InterfaceMethod<[{
      If its result is one run of the elements of its row-major operand, the first.
    }], "std::optional<int64_t>", "getViewStart", (ins), "", "return std::nullopt;">,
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
