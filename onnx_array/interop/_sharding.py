"""Saying how a value is spread over devices."""

import math
import operator
from collections.abc import Mapping, Sequence

import onnx

from .._base.dims import Shape
from .._graph import shapes, values
from .._graph.annotations import placement
from .._graph.values import Value
from .._primitives.emit import per_part
from .._tensor.base import Tensor
from .._tensor.lazy import LazyTensor
from .._tensor.registry import apply, composite

_MOST_SHARDS = 2**20


@composite
def shard(
    x: Tensor,
    /,
    shards: Mapping[int, int],
    *,
    devices: Sequence[int | Sequence[int]] | None = None,
    mesh: int | Sequence[str] | None = None,
    stage: int | None = None,
) -> Tensor:
    """A copy of `x` that an exported model marks as split over devices, in ONNX's multi-device IR.

    `shards` maps axes to their numbers of shards. `devices` has, for each shard in row-major order,
    its device, or a list of devices that each hold a copy; by default 0, 1, 2... `mesh` is the
    number of devices in all, or their names. `stage` is a pipeline stage.
    """
    counts = dict(zip(shapes.axes_of(list(shards), x.ndim), shards.values(), strict=True))
    if any(operator.index(count) < 1 for count in counts.values()):
        raise ValueError(f"an axis has at least one shard, unlike in {dict(shards)}")
    total = math.prod(counts.values())
    if total > _MOST_SHARDS:
        raise ValueError(f"a value has at most {_MOST_SHARDS:,} shards, unlike in {dict(shards)}")
    groups = [[d] if isinstance(d, int) else list(d) for d in devices or range(total)]
    if len(groups) != total or not all(groups):
        raise ValueError(f"{total} shards each need a device or several, not {devices}")
    used = {device for group in groups for device in group}
    configuration = _configuration(max(used) + 1 if mesh is None else mesh)
    if not all(0 <= device < configuration.num_devices for device in used):
        raise ValueError(f"the devices {sorted(used)} are not all in a mesh of {mesh}")
    if not isinstance(x, LazyTensor):
        return x.copy()
    spec = _spec(x.shape, counts, groups)
    layout = onnx.NodeDeviceConfigurationProto(sharding_spec=[spec], pipeline_stage=stage)
    return apply(_placed, x, placement(configuration, layout, ["x", spec.tensor_name]))


def _configuration(mesh: int | Sequence[str]) -> onnx.DeviceConfigurationProto:
    count, names = (mesh, ()) if isinstance(mesh, int) else (len(mesh), mesh)
    return onnx.DeviceConfigurationProto(name=f"mesh_{count}", num_devices=count, device=names)


def _spec(
    shape: Shape, counts: Mapping[int, int], groups: Sequence[Sequence[int]]
) -> onnx.ShardingSpecProto:
    spec = onnx.ShardingSpecProto(tensor_name="y")
    for group in groups:
        if len(group) > 1:
            key = -1 - len(spec.index_to_device_group_map)
            spec.index_to_device_group_map.add(key=key, value=group)
        spec.device.append(key if len(group) > 1 else group[0])
    for axis, count in counts.items():
        split = spec.sharded_dim.add(axis=axis).simple_sharding.add(num_shards=count)
        if isinstance(size := shape[axis], int):
            split.dim_value = size
        elif "?" not in repr(size):
            split.dim_param = repr(size)
    return spec


@per_part
def _placed(x: Value, place: object) -> Value:
    return values.node("ai.onnx:Identity", (x,), x.dtype, x.shape, {"@devices": (place,)})
