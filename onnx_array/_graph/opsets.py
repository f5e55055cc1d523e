"""Which opsets can hold a node, according to `onnx.defs`, and which can hold a whole graph."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import onnx
from onnx import defs, helper

from .._base import dtypes
from .._base.dtypes import DType
from .values import ABSENT, DEFAULT_OPSET, Value

ML_DOMAIN = "ai.onnx.ml"
#: The other name of the default domain. The nodes of an embedded model go by it.
FOREIGN_DOMAIN = "ai.onnx"

_PSEUDO_OPS = frozenset(("Input", "Constant", "Dim", "Output", "Absent"))
#: Newer versions of these mean something else, although older schemas accept the same node.
_REDEFINED = frozenset(("Attention", "LinearAttention"))
#: What an older schema accepts but reads otherwise: the opset that it needs, and how to spot it.
_NEW_MEANINGS: dict[str, tuple[int, Callable[[Value], object]]] = {
    op_type: (version, applies)
    for op_types, version, applies in (
        ("AveragePool MaxPool", 22, lambda x: x.attrs.get("ceil_mode")),
        ("Cast CastLike", 24, lambda x: x.dtype.name.endswith("fnuz")),
        ("Mod", 28, lambda x: x.dtype.kind not in "iu" and not x.attrs.get("fmod")),
        ("Gemm", 29, lambda x: any(y.ndim != 2 and "@type" not in y.attrs for y in x.inputs[:2])),
        ("HammingWindow MeanVarianceNormalization", 29, lambda x: True),
        ("ScatterElements ScatterND", 29, lambda x: b"mean" in x.attrs.get("reduction", b"")),
    )
    for op_type in op_types.split()
}
#: The tables above cover the opsets up to this one. A later schema is taken to differ.
_LAST_COMPARED = 29


def split_op(op: str) -> tuple[str, str]:
    """The domain and the operator's name in a value's `op`."""
    domain, _, op_type = op.rpartition(":")
    return plain_domain(domain), op_type


def plain_domain(domain: str) -> str:
    """`domain`, with the default one spelled as the empty string."""
    return "" if domain == FOREIGN_DOMAIN else domain


def opsets_of(proto: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    """The version of each domain that `proto` imports."""
    return {plain_domain(entry.domain): entry.version for entry in proto.opset_import}


@lru_cache(maxsize=8192)
def schema_of(domain: str, op_type: str, version: int) -> defs.OpSchema | None:
    """The operator's definition in an opset, if it has one."""
    domain = plain_domain(domain)
    return defs.get_schema(op_type, version, domain) if defs.has(op_type, version, domain) else None


def compatible_opsets(domain: str, op_type: str, current: int, new_version: int) -> bool:
    """Whether an operator has the same schema version in two opsets.

    Raises ValueError if neither opset has the operator.
    """
    first, second = (schema_of(domain, op_type, version) for version in (current, new_version))
    if first is None and second is None:
        raise ValueError(
            f"compatible_opsets: the domain {domain!r} has no operator {op_type!r} in opset "
            f"{current} or {new_version}"
        )
    return first is not None and second is not None and first.since_version == second.since_version


def choose_consistent_domain_opset(domain: str, opsets: Mapping[str, int] | None = None) -> int:
    """The version of `domain` that goes with the main opset in `opsets`, by default the newest.

    For `ai.onnx.ml` it is the version that was released with that opset. For any other, 1.
    """
    if domain != ML_DOMAIN:
        return 1
    versions = {plain_domain(name): version for name, version in (opsets or {}).items()}
    main = versions.get("", defs.onnx_opset_version())
    return max((row[3] for row in helper.VERSION_TABLE if row[2] <= main), default=1)


class _Usage(NamedTuple):
    """All that decides whether an opset can hold a node. A dtype is None where it is unknown."""

    op: str
    inputs: tuple[DType | None, ...]
    output: DType | None
    attributes: tuple[str, ...]
    #: The opset that the node was written for, if it comes from an embedded model.
    source: int | None
    floor: int


def _usage(value: Value) -> _Usage:
    attrs = value.attrs
    inputs = tuple([None if x is ABSENT or "@type" in x.attrs else x.dtype for x in value.inputs])
    output = None if "outputs" in attrs or "@type" in attrs else value.dtype
    source, floor = attrs.get("@opset"), 0
    if source or value.op == "Mod":
        version, applies = _NEW_MEANINGS.get(value.op.removeprefix(f"{FOREIGN_DOMAIN}:"), (0, bool))
        floor = version if version <= (source or version) and applies(value) else 0
    return _Usage(value.op, inputs, output, tuple(attrs), source, floor)


def _type_name(dtype: DType) -> str:
    return f"tensor({onnx.TensorProto.DataType.Name(dtypes.TABLE[dtype].code).lower()})"


def _objection(usage: _Usage, version: int) -> str | None:
    """Why an opset cannot hold the node, if it cannot."""
    domain, op_type = split_op(usage.op)
    schema = schema_of(domain, op_type, version)
    if schema is None or schema.deprecated:
        return "does not have it"
    if not domain and version < usage.floor:
        return "gives it another meaning"
    if usage.source:
        if compatible_opsets(domain, op_type, usage.source, version):
            return None
        if op_type in _REDEFINED or max(usage.source, version) > _LAST_COMPARED:
            return "gives it another meaning"
    given = {name for name in usage.attributes if name != "outputs" and name[0] != "@"}
    if unknown := given - schema.attributes.keys():
        return f"has no attribute {min(unknown)!r}"
    if missing := {name for name, attr in schema.attributes.items() if attr.required} - given:
        return f"needs the attribute {min(missing)!r}"
    if not schema.min_input <= len(usage.inputs) <= schema.max_input:
        return f"does not take {len(usage.inputs)} inputs"
    formals = schema.inputs
    pairs = [(formals[min(i, len(formals) - 1)], dtype) for i, dtype in enumerate(usage.inputs)]
    bound: dict[str, DType] = {}
    for formal, dtype in [*pairs, (schema.outputs[0], usage.output)]:
        if dtype is not None and (
            _type_name(dtype) not in formal.types
            or (formal.is_homogeneous and bound.setdefault(formal.type_str, dtype) != dtype)
        ):
            return f"does not take {dtypes.name(dtype)} as its {formal.name!r}"
    return None


def _versions(domain: str) -> range:
    if domain == ML_DOMAIN:
        return range(1, defs.onnx_ml_opset_version() + 1)
    return range(DEFAULT_OPSET, defs.onnx_opset_version() + 1)


@lru_cache(maxsize=8192)
def _homes(usage: _Usage) -> frozenset[int]:
    """The versions of its domain that can hold the node."""
    domain, op_type = split_op(usage.op)
    if domain not in ("", ML_DOMAIN):
        return frozenset([usage.source or choose_consistent_domain_opset(domain)])
    if usage.source and not schema_of(domain, op_type, usage.source):
        return frozenset(_versions(domain))  # onnxruntime adds operators to the default domain.
    return frozenset(v for v in _versions(domain) if _objection(usage, v) is None)


@cache
def _first_opset_with(dtype: DType) -> int:
    """The opset that brought `dtype` in, together with the IR version that can store it."""
    cast = _Usage("Cast", (dtype,), None, ("to",), None, 0)
    return min(_homes(cast), default=DEFAULT_OPSET)


def choose_opsets(
    values: Sequence[Value], pinned: int | None, newest: int | None
) -> dict[str, int]:
    """A version for each domain, in which every one of `values` is valid.

    The main one is `pinned`, or else the lowest that will do, up to `newest`.
    """
    examples: dict[str, dict[_Usage, Value]] = {"": {}}
    for usage, value in {_usage(x): x for x in values if x.op not in _PSEUDO_OPS}.items():
        examples.setdefault(split_op(usage.op)[0], {})[usage] = value
    common = {domain: _common_homes(domain, usages) for domain, usages in sorted(examples.items())}
    latest = max({x.dtype for x in values}, key=lambda t: (_first_opset_with(t), t.name))
    limit = pinned or newest or defs.onnx_opset_version()
    candidates = [v for v in common[""] if _first_opset_with(latest) <= v <= limit]
    if not candidates or (pinned and pinned not in candidates):
        raise ValueError(_misfit(examples[""], latest, limit, bool(pinned)))
    opsets = {"": pinned or min(candidates)}
    for domain, versions in common.items():
        if domain:
            usual = choose_consistent_domain_opset(domain, opsets)
            opsets[domain] = min(versions, key=lambda version: abs(version - usual))
    return opsets


def _common_homes(domain: str, examples: Mapping[_Usage, Value]) -> frozenset[int]:
    for usage, value in examples.items():
        if not _homes(usage):
            version = usage.source or _versions(domain)[-1]
            raise TypeError(
                f"{_culprit(value)} is not valid ONNX: opset {version} {_objection(usage, version)}"
            )
    if not examples:
        return frozenset(_versions(domain))
    common = frozenset.intersection(*map(_homes, examples))
    if not common:
        early = min(examples, key=lambda usage: max(_homes(usage)))
        late = max(examples, key=lambda usage: min(_homes(usage)))
        raise ValueError(
            f"the opsets of the domain {domain or FOREIGN_DOMAIN!r} cannot be reconciled: "
            f"{_culprit(examples[early])} needs version {_span(_homes(early))}, and "
            f"{_culprit(examples[late])} needs version {_span(_homes(late))}. Export the models "
            "that they come from for one opset, or run them one after the other"
        )
    return common


def _misfit(examples: Mapping[_Usage, Value], latest: DType, limit: int, is_pinned: bool) -> str:
    needs = (
        f"{_culprit(value)} needs opset {_span(_homes(usage))}"
        for usage, value in examples.items()
        if limit not in _homes(usage)
    )
    need = next(needs, f"the dtype {dtypes.name(latest)} needs opset {_first_opset_with(latest)}")
    if is_pinned:
        return f"{need}, but opset {limit} was asked for; change opset or leave it out"
    return f"{need}, but the installed onnxruntime stops at opset {limit}; upgrade it"


def _culprit(value: Value) -> str:
    op_type = split_op(value.op)[1]
    if "@opset" in value.attrs:
        return f"the operator {op_type} of an embedded model"
    return f"{value.origin.function} (for {op_type})" if value.origin else op_type


def _span(versions: Iterable[int]) -> str:
    first, *rest = sorted(versions)
    return f"{first} to {rest[-1]}" if rest else str(first)
