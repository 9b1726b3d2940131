#ifndef TBE_ENUMS_TD
#define TBE_ENUMS_TD

include "mlir/IR/EnumAttr.td"
include "tbe/Dialect/IR/TbeDialect.td"

class Tbe_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::tbe";
}

// The numbers are CANN's TbeMemType.
def Tbe_MemorySpace : Tbe_Enum<"MemorySpace", "Where a tensor lives", [
  I32EnumCase<"DDR", 0, "ddr">,
  I32EnumCase<"L1", 1, "l1">,
  I32EnumCase<"L2", 2, "l2">,
  I32EnumCase<"UB", 3, "ub">,
  I32EnumCase<"Reserved", 4, "reserved">]>;

// The numbers are CANN's DdrBaseType, plus one.
def Tbe_DdrBase : Tbe_Enum<"DdrBase", "What a DDR address is relative to", [
  I32EnumCase<"None", 0, "none">,
  I32EnumCase<"Workspace", 1, "workspace">,
  I32EnumCase<"Weight", 2, "weight">,
  I32EnumCase<"NetEdge", 3, "net_edge">]>;

// The numbers are CANN's L1_fusion_type.
def Tbe_L1Fusion : Tbe_Enum<"L1Fusion", "How kernels share a tensor through L1", [
  I32EnumCase<"Depth", 0, "depth">,
  I32EnumCase<"Breadth", 1, "breadth">]>;

// The numbers are CANN's L1_addr_flag.
def Tbe_L1Staging : Tbe_Enum<"L1Staging", "What a kernel gets to stage an input in", [
  I32EnumCase<"Dummy", 0, "dummy">,
  I32EnumCase<"Reserved", 1, "reserved">]>;

def Tbe_AtomicKind : Tbe_Enum<"AtomicKind", "How slices combine into an output", [
  I32EnumCase<"Add", 0, "add">,
  I32EnumCase<"Sub", 1, "sub">,
  I32EnumCase<"Mul", 2, "mul">,
  I32EnumCase<"Div", 3, "div">]>;

def Tbe_ParamKind : Tbe_Enum<"ParamKind", "How many tensors a parameter takes", [
  I32EnumCase<"Required", 0, "required">,
  I32EnumCase<"Optional", 1, "optional">,
  I32EnumCase<"Variadic", 2, "variadic">]>;

def Tbe_Engine : Tbe_Enum<"Engine", "What runs an operator", [
  I32EnumCase<"AiCore", 0, "ai_core">,
  I32EnumCase<"AiCpu", 1, "ai_cpu">,
  I32EnumCase<"View", 2, "view">]>;

def Tbe_SlotKind : Tbe_Enum<"SlotKind", "The buffer that holds a result", [
  I32EnumCase<"Arena", 0, "arena">,
  I32EnumCase<"Scratch", 1, "scratch">,
  I32EnumCase<"Output", 2, "output">,
  I32EnumCase<"Bin", 3, "bin">]>;

def Tbe_FusionPattern : Tbe_Enum<"FusionPattern", "An operator's class for fusion, as CANN spells it", [
  I32EnumCase<"Opaque", 0>,
  I32EnumCase<"ElemWise", 1>,
  I32EnumCase<"Broadcast", 2>,
  I32EnumCase<"BroadcastNz", 3, "Broadcast_Nz">,
  I32EnumCase<"CommReduce", 4>,
  I32EnumCase<"TupleReduce", 5>,
  I32EnumCase<"BnReduce", 6, "bn_reduce">,
  I32EnumCase<"BnUpdate", 7, "bn_update">,
  I32EnumCase<"Norm", 8>,
  I32EnumCase<"Softmax", 9>,
  I32EnumCase<"Segment", 10>,
  I32EnumCase<"Convolution", 11>,
  I32EnumCase<"DepthwiseConvolution", 12>,
  I32EnumCase<"QuantConvolution", 13>,
  I32EnumCase<"Conv3d", 14>,
  I32EnumCase<"Conv2dBackpropInput", 15, "Conv2d_backprop_input">,
  I32EnumCase<"Conv2dBackpropFilter", 16, "Conv2d_backprop_filter">,
  I32EnumCase<"Matmul", 17>,
  I32EnumCase<"BatchMatmul", 18>,
  I32EnumCase<"GEMM", 19>,
  I32EnumCase<"Quant", 20, "quant">,
  I32EnumCase<"Dequant", 21, "dequant">,
  I32EnumCase<"Requant", 22, "requant">,
  I32EnumCase<"DequantS16", 23, "dequant_s16">,
  I32EnumCase<"RequantS16", 24, "requant_s16">,
  I32EnumCase<"AntiQuant", 25, "anti_quant">,
  I32EnumCase<"FixPipe", 26, "fixpipe">,
  I32EnumCase<"Aipp", 27, "aipp">,
  I32EnumCase<"Pool2d", 28>,
  I32EnumCase<"MaxPool", 29>,
  I32EnumCase<"ReadSelect", 30, "read_select">,
  I32EnumCase<"WriteSelect", 31, "write_select">,
  I32EnumCase<"StridedRead", 32, "strided_read">,
  I32EnumCase<"StridedWrite", 33, "strided_write">,
  I32EnumCase<"ConfusionTranspose", 34, "confusiontranspose">,
  I32EnumCase<"Transdata", 35>]>;

def Tbe_ElementwiseKind : Tbe_Enum<"ElementwiseKind", "A function of elements", [
  I32EnumCase<"Identity", 0>,
  I32EnumCase<"Abs", 1>,
  I32EnumCase<"Erf", 2>,
  I32EnumCase<"Exp", 3>,
  I32EnumCase<"HardSigmoid", 4>,
  I32EnumCase<"HardSwish", 5>,
  I32EnumCase<"LeakyRelu", 6>,
  I32EnumCase<"Log", 7>,
  I32EnumCase<"Neg", 8>,
  I32EnumCase<"Relu", 9>,
  I32EnumCase<"Relu6", 10>,
  I32EnumCase<"Sigmoid", 11>,
  I32EnumCase<"Sqrt", 12>,
  I32EnumCase<"Tanh", 13>,
  I32EnumCase<"Add", 14>,
  I32EnumCase<"Div", 15>,
  I32EnumCase<"Maximum", 16>,
  I32EnumCase<"Minimum", 17>,
  I32EnumCase<"Mul", 18>,
  I32EnumCase<"Pow", 19>,
  I32EnumCase<"Sub", 20>,
  I32EnumCase<"Clip", 21>,
  I32EnumCase<"Acos", 22>,
  I32EnumCase<"Acosh", 23>,
  I32EnumCase<"Asin", 24>,
  I32EnumCase<"Asinh", 25>,
  I32EnumCase<"Atan", 26>,
  I32EnumCase<"Atanh", 27>,
  I32EnumCase<"Ceil", 28>,
  I32EnumCase<"Cos", 29>,
  I32EnumCase<"Cosh", 30>,
  I32EnumCase<"Elu", 31>,
  I32EnumCase<"Floor", 32>,
  I32EnumCase<"Gelu", 33>,
  I32EnumCase<"GeluTanh", 34>,
  I32EnumCase<"Mish", 35>,
  I32EnumCase<"Reciprocal", 36>,
  I32EnumCase<"Round", 37>,
  I32EnumCase<"Sign", 38>,
  I32EnumCase<"Sin", 39>,
  I32EnumCase<"Sinh", 40>,
  I32EnumCase<"Softplus", 41>,
  I32EnumCase<"Swish", 42>,
  I32EnumCase<"Tan", 43>,
  I32EnumCase<"Mod", 44>,
  I32EnumCase<"FloorMod", 45>,
  I32EnumCase<"Invert", 46>,
  I32EnumCase<"BitwiseAnd", 47>,
  I32EnumCase<"BitwiseOr", 48>,
  I32EnumCase<"BitwiseXor", 49>,
  I32EnumCase<"LeftShift", 50>,
  I32EnumCase<"RightShift", 51>,
  I32EnumCase<"Not", 52>,
  I32EnumCase<"And", 53>,
  I32EnumCase<"Or", 54>,
  I32EnumCase<"IsInf", 55>,
  I32EnumCase<"IsNan", 56>,
  I32EnumCase<"Equal", 57>,
  I32EnumCase<"NotEqual", 58>,
  I32EnumCase<"Less", 59>,
  I32EnumCase<"LessEqual", 60>,
  I32EnumCase<"Greater", 61>,
  I32EnumCase<"GreaterEqual", 62>,
  I32EnumCase<"Select", 63>]>;

def Tbe_ReduceKind : Tbe_Enum<"ReduceKind", "How elements are combined", [
  I32EnumCase<"Sum", 0>,
  I32EnumCase<"Mean", 1>,
  I32EnumCase<"Max", 2>,
  I32EnumCase<"Min", 3>,
  I32EnumCase<"Prod", 4>]>;

def Tbe_NormKind : Tbe_Enum<"NormKind", "What a normalisation divides by", [
  I32EnumCase<"Layer", 0>,
  I32EnumCase<"Rms", 1>]>;

def Tbe_ScatterKind : Tbe_Enum<"ScatterKind", "How an update meets the old element", [
  I32EnumCase<"Replace", 0, "none">,
  I32EnumCase<"Add", 1, "add">,
  I32EnumCase<"Mul", 2, "mul">,
  I32EnumCase<"Max", 3, "max">,
  I32EnumCase<"Min", 4, "min">]>;

def Tbe_PoolKind : Tbe_Enum<"PoolKind", "How a window is combined", [
  I32EnumCase<"Max", 0>,
  I32EnumCase<"Average", 1>]>;

def Tbe_PadMode : Tbe_Enum<"PadMode", "What fills new elements", [
  I32EnumCase<"Constant", 0>,
  I32EnumCase<"Reflect", 1>,
  I32EnumCase<"Edge", 2>]>;

def Tbe_ResizeKind : Tbe_Enum<"ResizeKind", "How pixels are sampled", [
  I32EnumCase<"Nearest", 0>,
  I32EnumCase<"Bilinear", 1>]>;

def Tbe_PixelGrid : Tbe_Enum<"PixelGrid", "Where an output pixel lies in the input", [
  I32EnumCase<"Asymmetric", 0, "asymmetric">,
  I32EnumCase<"HalfPixel", 1, "half_pixel">,
  I32EnumCase<"AlignCorners", 2, "align_corners">]>;

def Tbe_Precision : Tbe_Enum<"Precision", "The float type that an operator is to compute in", [
  I32EnumCase<"Kept", 0, "kept">,
  I32EnumCase<"Float16", 1, "float16">,
  I32EnumCase<"Mixed", 2, "mixed">,
  I32EnumCase<"Float32", 3, "float32">,
  I32EnumCase<"Either", 4, "either">]>;

class Tbe_EnumAttr<EnumInfo info, string name> : EnumAttr<Tbe_Dialect, info, name> {
  let assemblyFormat = "`<` $value `>`";
}

def Tbe_ElementwiseKindAttr : Tbe_EnumAttr<Tbe_ElementwiseKind, "elementwise">;
def Tbe_ReduceKindAttr : Tbe_EnumAttr<Tbe_ReduceKind, "reduce">;
def Tbe_NormKindAttr : Tbe_EnumAttr<Tbe_NormKind, "norm">;
def Tbe_ScatterKindAttr : Tbe_EnumAttr<Tbe_ScatterKind, "scatter">;
def Tbe_PoolKindAttr : Tbe_EnumAttr<Tbe_PoolKind, "pool">;
def Tbe_ResizeKindAttr : Tbe_EnumAttr<Tbe_ResizeKind, "resize">;
def Tbe_PixelGridAttr : Tbe_EnumAttr<Tbe_PixelGrid, "grid">;
def Tbe_PadModeAttr : Tbe_EnumAttr<Tbe_PadMode, "pad">;
def Tbe_L1FusionAttr : Tbe_EnumAttr<Tbe_L1Fusion, "l1_fusion">;
def Tbe_PrecisionAttr : Tbe_EnumAttr<Tbe_Precision, "precision"> {
  let description = [{
    `kept` is the model's type, in every precision mode. `mixed` is a product of
    float16 factors with a float32 bias and result. `either` leaves the choice
    between the model's type and float16 to the cost.
  }];
}
def Tbe_EngineAttr : Tbe_EnumAttr<Tbe_Engine, "engine">;
def Tbe_FusionPatternAttr : Tbe_EnumAttr<Tbe_FusionPattern, "pattern">;

#endif // TBE_ENUMS_TD
