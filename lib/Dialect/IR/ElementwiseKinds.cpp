#include "ElementwiseKinds.h"

using namespace tbe;

const KindInfo &tbe::infoOf(ElementwiseKind kind) {
  using K = ElementwiseKind;
  using enum PaddingRule;
  using enum Domain;
  static const llvm::SmallVector<llvm::StringRef, 3> two = {"x1", "x2"};
  // clang-format off
  static const KindInfo infos[] = {
    {K::Identity,     "TensorMove",   Any,      Keeps},
    {K::Abs,          "Abs",          Numbers,  Keeps},
    {K::Acos,         "Acos",         Floats,   FiniteAtZero},
    {K::Acosh,        "Acosh",        Floats,   Unsafe},
    {K::Asin,         "Asin",         Floats,   KeepsZero},
    {K::Asinh,        "Asinh",        Floats,   Keeps},
    {K::Atan,         "Atan",         Floats,   Keeps},
    {K::Atanh,        "Atanh",        Floats,   KeepsZero},
    {K::Ceil,         "Ceil",         Floats,   Keeps},
    {K::Cos,          "Cos",          Floats,   Bounded},
    {K::Cosh,         "Cosh",         Floats,   FiniteAtZero},
    {K::Elu,          "Elu",          Floats,   Keeps, {"x"}, {"alpha"}},
    {K::Erf,          "Erf",          Floats,   Keeps},
    {K::Exp,          "Exp",          Floats,   FiniteAtZero},
    {K::Floor,        "Floor",        Floats,   Keeps},
    {K::Gelu,         "GeluV2",       Floats,   Keeps},
    {K::GeluTanh,     "Gelu",         Floats,   Keeps},
    {K::HardSigmoid,  "HardSigmoid",  Floats,   Bounded, {"input_x"}, {"alpha", "beta"}, "output_y"},
    {K::HardSwish,    "HardSwish",    Floats,   Keeps},
    {K::LeakyRelu,    "LeakyRelu",    Floats,   KeepsZero, {"x"}, {"negative_slope"}},
    {K::Log,          "Log",          Floats,   Unsafe},
    {K::Mish,         "Mish",         Floats,   Keeps},
    {K::Neg,          "Neg",          Numbers,  Keeps},
    {K::Reciprocal,   "Reciprocal",   Floats,   Unsafe},
    {K::Relu,         "Relu",         Numbers,  Keeps},
    {K::Relu6,        "Relu6",        Numbers,  Keeps},
    {K::Round,        "Round",        Floats,   Keeps},
    {K::Sigmoid,      "Sigmoid",      Floats,   Bounded},
    {K::Sign,         "Sign",         Numbers,  Keeps},
    {K::Sin,          "Sin",          Floats,   Keeps},
    {K::Sinh,         "Sinh",         Floats,   KeepsZero},
    {K::Softplus,     "Softplus",     Floats,   Bounded},
    {K::Sqrt,         "Sqrt",         Floats,   KeepsZero},
    {K::Swish,        "Swish",        Floats,   Keeps, {"x"}, {"scale"}},
    {K::Tan,          "Tan",          Floats,   KeepsZero},
    {K::Tanh,         "Tanh",         Floats,   Keeps},
    {K::Add,          "Add",          Numbers,  Additive, two},
    {K::Div,          "RealDiv",      Numbers,  Unsafe, two},
    {K::FloorMod,     "FloorMod",     Numbers,  Unsafe, two},
    {K::Maximum,      "Maximum",      Numbers,  Keeps, two},
    {K::Minimum,      "Minimum",      Numbers,  Keeps, two},
    {K::Mod,          "Mod",          Numbers,  Unsafe, two},
    {K::Mul,          "Mul",          Numbers,  Multiplicative, two},
    {K::Pow,          "Pow",          Numbers,  Unsafe, two},
    {K::Sub,          "Sub",          Numbers,  Additive, two},
    {K::Clip,         "ClipByValue",  Numbers,  Keeps, {"x", "clip_value_min", "clip_value_max"}},
    {K::Invert,       "Invert",       Integers, Bounded},
    {K::BitwiseAnd,   "BitwiseAnd",   Integers, Keeps, two},
    {K::BitwiseOr,    "BitwiseOr",    Integers, Keeps, two},
    {K::BitwiseXor,   "BitwiseXor",   Integers, Keeps, two},
    {K::LeftShift,    "LeftShift",    Integers, Keeps, {"x", "y"}, {}, "z"},
    {K::RightShift,   "RightShift",   Integers, Keeps, {"x", "y"}, {}, "z"},
    {K::Not,          "LogicalNot",   Bools,    Unblocked},
    {K::And,          "LogicalAnd",   Bools,    Unblocked, two},
    {K::Or,           "LogicalOr",    Bools,    Unblocked, two},
    {K::IsInf,        "IsInf",        Floats,   Unblocked},
    {K::IsNan,        "IsNan",        Floats,   Unblocked},
    {K::Equal,        "Equal",        Any,      Unblocked, two},
    {K::NotEqual,     "NotEqual",     Any,      Unblocked, two},
    {K::Less,         "Less",         Numbers,  Unblocked, two},
    {K::LessEqual,    "LessEqual",    Numbers,  Unblocked, two},
    {K::Greater,      "Greater",      Numbers,  Unblocked, two},
    {K::GreaterEqual, "GreaterEqual", Numbers,  Unblocked, two},
    {K::Select,       "SelectV2",     Any,      Unblocked, {"condition", "then", "else"}, {}, "result"},
  };
  // clang-format on
  return *std::ranges::find(infos, kind, &KindInfo::kind);
}
