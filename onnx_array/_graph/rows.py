"""For each operator: which blocks of its operands give a block of rows of its result."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from .._base import dims
from .values import ABSENT, Value

#: The axis along which a value is cut into blocks, or None if every block sees all of it.
Axis: TypeAlias = int | None


class Cut(NamedTuple):
    """A way to compute a node block by block."""

    #: The row axis of the result, or of each if there are several.
    results: Sequence[Axis]
    #: The axes of the leading `values.operands`. The others are taken whole.
    operands: Sequence[Axis]
    #: For a reduction over the rows: the operator that joins the results of the blocks.
    joiner: str = ""
    #: The cuts within each subgraph.
    bodies: Sequence[dict[Value, Cut]] = ()
    #: The operands that count the rows, and that the node must be given the block's count for.
    counts: Collection[Value] = ()


#: Takes a node, and one of its inputs that has rows, as a position and an axis.
_Rule: TypeAlias = Callable[[Value, int, int], Cut | None]
_RULES: dict[str, _Rule] = {}

_JOINERS = {
    "ReduceL1": "ReduceSum",
    "ReduceMax": "ReduceMax",
    "ReduceMin": "ReduceMin",
    "ReduceProd": "ReduceProd",
    "ReduceSum": "ReduceSum",
    "ReduceSumSquare": "ReduceSum",
}


def candidates(node: Value, axes: Sequence[Axis]) -> Iterator[Cut]:
    """The cuts of `node` that follow an input along its row axis.

    They hold only if each axis that they name is as long as the rows are many. A rule gives an
    operand that broadcasts the axis that lines up, even if that is of length 1.
    """
    is_ranked = not any("@type" in x.attrs for x in (node, *node.inputs))
    if is_ranked and (rule := _RULES.get(node.operator)):
        seen = set()
        for position, (x, axis) in enumerate(zip(node.inputs, axes, strict=False)):
            if axis is not None and (min(position, 2), x.ndim, axis) not in seen:
                seen.add((min(position, 2), x.ndim, axis))
                if cut := rule(node, position, axis):
                    yield cut


def _rule(ops: str, domain: str = "") -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        _RULES.update({domain + op: rule for op in ops.split()})
        return rule

    return register


def _axes(node: Value, position: int, name: str, default: Sequence[int], ndim: int) -> list[int]:
    """The axes that an input or an attribute names; all of them if that is not known."""
    named = node.attrs.get(name, default)
    if position < len(node.inputs) and node.inputs[position] is not ABSENT:
        data = node.inputs[position].data
        named = range(ndim) if data is None else data.ravel().tolist()
    return [axis % ndim for axis in ([named] if isinstance(named, int) else named)]


def aligned(x: Value, axis: int, ndim: int) -> Axis:
    """The axis of `x` that broadcasts to `axis` of a result with `ndim` axes."""
    own = axis - (ndim - x.ndim)
    return own if own >= 0 else None


@_rule("""
    Abs Acos Acosh Add And Asin Asinh Atan Atanh BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr
    BitwiseXor Cast Ceil Celu Clip Cos Cosh Div Elu Equal Erf Exp Floor Gelu Greater GreaterOrEqual
    HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less LessOrEqual Log Max Mean Min Mish Mod
    Mul Neg Not Or Pow PRelu Reciprocal Relu Round Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt
    StringConcat Sub Sum Tan Tanh Where Xor ai.onnx.ml:Binarizer ai.onnx.ml:LabelEncoder
""")
def _elementwise(node: Value, position: int, axis: int) -> Cut | None:
    axis += node.ndim - node.inputs[position].ndim
    return Cut([axis], [aligned(x, axis, node.ndim) for x in node.inputs])


@_rule("Reshape Flatten")
def _reshape(node: Value, position: int, axis: int) -> Cut | None:
    before = dims.size_of(node.inputs[0].shape[:axis])
    for new, size in enumerate(node.shape):
        if not dims.same(size, 1) and dims.same(dims.size_of(node.shape[:new]), before):
            return None if position else Cut([new], [axis])
    return None


@_rule("Transpose")
def _transpose(node: Value, position: int, axis: int) -> Cut | None:
    return Cut([list(node.attrs.get("perm", range(node.ndim)[::-1])).index(axis)], [axis])


@_rule("Unsqueeze")
def _unsqueeze(node: Value, position: int, axis: int) -> Cut | None:
    added = _axes(node, 1, "axes", (), node.ndim)
    kept = [new for new in range(node.ndim) if new not in added]
    return Cut([kept[axis]], [axis]) if kept and not position else None


@_rule("""
    ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
    ReduceProd ReduceSum ReduceSumSquare Squeeze
""")
def _reduction(node: Value, position: int, axis: int) -> Cut | None:
    ndim = node.inputs[0].ndim
    if position or node.attrs.get("noop_with_empty_axes"):
        return None
    if node.operator.startswith("Arg"):
        axes = _axes(node, 1, "axis", [0], ndim)
    else:
        axes = _axes(node, 1, "axes", (), ndim) or list(range(ndim))
    if axis not in axes:
        return Cut([axis if node.ndim == ndim else axis - sum(a < axis for a in axes)], [axis])
    is_known = all(x.data is not None for x in node.inputs[1:])
    return (
        Cut([None], [axis], _JOINERS[node.operator])
        if node.operator in _JOINERS and is_known
        else None
    )


#: Operators that work along some axes: where those are named, the default, and how many leading
#: inputs have rows. Concat has any number.
_ALONG: dict[str, tuple[int, str, Sequence[int], int | None]] = {
    "Concat": (2**31, "axis", (), None),
    "CumProd": (1, "", (), 1),
    "CumSum": (1, "", (), 1),
    "DFT": (2, "axis", (1, -2), 1),
    "LpNormalization": (1, "axis", [-1], 1),
    "ScatterElements": (3, "axis", [0], 3),
    "Slice": (3, "axes", range(64), 1),
    "Split": (2, "axis", [0], 1),
    "TopK": (2, "axis", [-1], 1),
}


@_rule(" ".join(_ALONG))
def _along(node: Value, position: int, axis: int) -> Cut | None:
    where, name, default, count = _ALONG[node.operator]
    data = node.inputs[:count]
    if position >= len(data) or axis in _axes(node, where, name, default, data[0].ndim):
        return None
    return Cut([axis] * node.attrs.get("outputs", 1), [axis] * len(data))


@_rule("Hardmax LayerNormalization LogSoftmax Softmax")
def _trailing(node: Value, position: int, axis: int) -> Cut | None:
    first = node.attrs.get("axis", -1) % node.inputs[0].ndim
    is_apart = axis < first and not position
    return Cut([axis] * node.attrs.get("outputs", 1), [axis]) if is_apart else None


@_rule("Tile Trilu")
def _others_change(node: Value, position: int, axis: int) -> Cut | None:
    is_touched = node.operator == "Trilu" and axis >= node.ndim - 2
    return None if position or is_touched else Cut([axis], [axis])


@_rule("Pad")
def _pad(node: Value, position: int, axis: int) -> Cut | None:
    counts = node.inputs[1].data if 1 < len(node.inputs) < 4 else None
    is_apart = counts is not None and not (position or counts[axis :: node.ndim].any())
    return Cut([axis], [axis]) if is_apart else None


@_rule("Gather")
def _gather(node: Value, position: int, axis: int) -> Cut | None:
    data, indices = node.inputs
    along = node.attrs.get("axis", 0) % data.ndim
    if position:
        return Cut([along + axis], [None, axis])
    return None if axis == along else Cut([axis + (axis > along) * (indices.ndim - 1)], [axis])


@_rule("GatherElements")
def _gather_elements(node: Value, position: int, axis: int) -> Cut | None:
    if axis != node.attrs.get("axis", 0) % node.ndim:
        return Cut([axis], [axis, axis])
    return Cut([axis], [None, axis]) if position else None


@_rule("GatherND")
def _gather_nd(node: Value, position: int, axis: int) -> Cut | None:
    is_apart = position and axis < node.inputs[1].ndim - 1 and not node.attrs.get("batch_dims")
    return Cut([axis], [None, axis]) if is_apart else None


@_rule("MatMul")
def _matmul(node: Value, position: int, axis: int) -> Cut | None:
    a, b = node.inputs
    inner = a.ndim - 1, max(b.ndim - 2, 0)
    if axis == inner[position]:
        return Cut([None], inner, "ReduceSum")
    if min(a.ndim, b.ndim) == 1:
        return None if position else Cut([axis], [axis])
    new = axis + node.ndim - node.inputs[position].ndim
    if new < node.ndim - 2:
        return Cut([new], [aligned(x, new, node.ndim) for x in node.inputs])
    return Cut([new], [None, axis] if position else [axis])


@_rule("Gemm")
def _gemm(node: Value, position: int, axis: int) -> Cut | None:
    inner = 1 - node.attrs.get("transA", 0), node.attrs.get("transB", 0)
    if position < 2 and axis == inner[position]:
        return Cut([None], inner, "ReduceSum") if len(node.inputs) == 2 else None
    if position == 2:
        return None
    factors = [None, axis] if position else [axis, None]
    return Cut([position], [*factors, *[aligned(bias, position, 2) for bias in node.inputs[2:]]])


@_rule("AveragePool Conv ConvTranspose GlobalAveragePool GlobalMaxPool InstanceNormalization")
@_rule(
    """
    Imputer LinearClassifier LinearRegressor Normalizer OneHotEncoder Scaler SVMClassifier
    SVMRegressor TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor
    """,
    "ai.onnx.ml:",
)
def _batched(node: Value, position: int, axis: int) -> Cut | None:
    if position or axis or node.inputs[0].ndim < 2:
        return None
    return Cut([0] * node.attrs.get("outputs", 1), [0])


@_rule("ArrayFeatureExtractor", "ai.onnx.ml:")
def _features(node: Value, position: int, axis: int) -> Cut | None:
    if position:
        return Cut([node.ndim - 1], [None, axis])
    return None if axis == node.inputs[0].ndim - 1 else Cut([axis], [axis])
