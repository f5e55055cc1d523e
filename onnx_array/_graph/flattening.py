"""A model as one list of nodes in order, without local functions."""

import graphlib

import onnx
from onnx import helper, inliner

from .opsets import compatible_opsets, opsets_of, plain_domain, schema_of
from .stored import all_nodes, inner_graphs, replace


def flattened(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy of `model` with its nodes in order and its local functions inlined."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    opsets = opsets_of(copy)
    for function in copy.functions:
        _reconcile(function, opsets)
    imports = [helper.make_opsetid(*entry) for entry in opsets.items()]
    replace(copy.opset_import, imports)
    for holder in (copy.graph, *copy.functions):
        for node in all_nodes(holder.node):
            node.domain = plain_domain(node.domain)
            if node.op_type == "MeanVarianceNormalization" and not node.attribute:
                # ONNX's checker cannot expand this operator without its default.
                node.attribute.append(helper.make_attribute("axes", [0, 2, 3]))
    for function in copy.functions:
        replace(function.opset_import, imports)
    _sort(copy.graph)
    while copy.functions:
        copy = _inline_outermost(copy)
    return copy


def _inline_outermost(model: onnx.ModelProto) -> onnx.ModelProto:
    """Inline the functions that no other calls. ONNX's inliner would ignore their defaults."""
    called = {(x.domain, x.op_type) for each in model.functions for x in all_nodes(each.node)}
    outermost = {
        (each.domain, each.name, each.overload): each
        for each in model.functions
        if (each.domain, each.name) not in called
    }
    if not outermost:
        raise ValueError(f"the model's local function {model.functions[0].name!r} calls itself")
    for node in all_nodes(model.graph.node):
        if function := outermost.get((node.domain, node.op_type, node.overload)):
            given = {each.name for each in node.attribute}
            node.attribute.extend(x for x in function.attribute_proto if x.name not in given)
    names = [key[:2] for key in outermost]
    inner = [each for each in model.functions if (each.domain, each.name) not in names]
    replace(model.functions, list(outermost.values()))
    try:
        model = inliner.inline_local_functions(model)
    except (RuntimeError, onnx.checker.ValidationError) as error:
        raise ValueError(f"the model's local functions cannot be inlined: {error}") from None
    replace(model.functions, inner)
    return model


def _reconcile(function: onnx.FunctionProto, opsets: dict[str, int]) -> None:
    """Add the function's domains to `opsets`, in which its nodes must keep their meaning."""
    own = opsets_of(function)
    for node in all_nodes(function.node):
        domain = plain_domain(node.domain)
        version = own.get(domain) or opsets.get(domain, 1)
        shared = opsets.setdefault(domain, version)
        if schema_of(domain, node.op_type, version) and not compatible_opsets(
            domain, node.op_type, version, shared
        ):
            raise ValueError(
                f"the opsets cannot be reconciled: the local function {function.name!r} uses "
                f"{node.op_type} of opset {version}, which differs in the model's opset {shared}"
            )


def _sort(graph: onnx.GraphProto) -> None:
    """Put each node after its inputs. onnxruntime does not ask for that, so some tools do not."""
    nodes = list(graph.node)
    makers = {name: i for i, node in enumerate(nodes) for name in node.output if name}
    needs = {
        i: [makers[name] for name in _reads(node) if name in makers] for i, node in enumerate(nodes)
    }
    if any(maker >= i for i, earlier in needs.items() for maker in earlier):
        try:
            replace(
                graph.node, [nodes[i] for i in graphlib.TopologicalSorter(needs).static_order()]
            )
        except graphlib.CycleError:
            raise ValueError("the model's nodes form a cycle") from None


def _reads(node: onnx.NodeProto) -> list[str]:
    """The names that a node, or a subgraph of it, takes from the graph around it."""
    names = list(node.input)
    for graph in inner_graphs(node):
        own = {x.name for x in (*graph.input, *graph.initializer)}
        own.update(name for inner in graph.node for name in inner.output)
        reads = [name for inner in graph.node for name in _reads(inner)]
        names += [name for name in (*reads, *(y.name for y in graph.output)) if name not in own]
    return names
