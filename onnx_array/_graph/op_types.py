"""ONNX operators, grouped by the rule that gives the shape of their result."""

_BINARY = "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Mod Mul Or Pow Sub Xor"
_COMPARISONS = "Equal Greater GreaterOrEqual Less LessOrEqual"
_UNARY_LIKE = """
    Abs Acos Acosh Asin Asinh Atan Atanh BitCast BitwiseNot Cast CastLike Ceil Celu Clip Cos Cosh
    CumProd CumSum DequantizeLinear DynamicQuantizeLinear Elu Erf Exp Floor Gelu HardSigmoid
    HardSwish Hardmax Identity IsInf IsNaN LeakyRelu Log LogSoftmax LpNormalization LRN
    MeanVarianceNormalization Mish Neg Not PRelu QuantizeLinear Reciprocal Relu Round Selu Shrink
    Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Trilu
"""


def element_wise_binary_op_types() -> set[str]:
    """The operators of arithmetic and logic that broadcast two inputs: Add, Mod, Xor..."""
    return set(_BINARY.split())


def element_wise_op_cmp_types() -> set[str]:
    """The comparisons, which broadcast two inputs and give bool: Equal, Less..."""
    return set(_COMPARISONS.split())


def unary_like_op_types() -> set[str]:
    """The operators whose result has the shape of their first input: Abs, Cast, Softmax..."""
    return set(_UNARY_LIKE.split())
