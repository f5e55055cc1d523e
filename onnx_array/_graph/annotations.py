"""Sharding and quantization annotations. They are bound to values, and get names when written."""

from collections.abc import Sequence
from typing import NamedTuple

import onnx

#: The first IR version that has the multi-device protos.
MULTI_DEVICE_IR = 11


class Placement(NamedTuple):
    """How a node is spread over devices, as serialized protos, so that it can be hashed.

    In `layout` a tensor goes by its position among the node's inputs and then outputs.
    """

    devices: bytes
    layout: bytes


def placement(
    devices: onnx.DeviceConfigurationProto,
    layout: onnx.NodeDeviceConfigurationProto,
    tensors: Sequence[str],
) -> Placement:
    """The placement of a node whose inputs and outputs are called `tensors`."""
    positional = onnx.NodeDeviceConfigurationProto()
    positional.CopyFrom(layout)
    del positional.sharding_spec[:]
    for spec in layout.sharding_spec:
        if spec.tensor_name in tensors:
            positional.sharding_spec.append(spec)
            positional.sharding_spec[-1].tensor_name = str(tensors.index(spec.tensor_name))
    return Placement(devices.SerializeToString(), positional.SerializeToString())


def write_placement(
    model: onnx.ModelProto, node: onnx.NodeProto, place: Placement, written: dict[bytes, str]
) -> None:
    """Put `place` on `node`. `written` names the device configurations that `model` has so far."""
    if place.devices not in written:
        devices = model.configuration.add()
        devices.ParseFromString(place.devices)
        while devices.name in written.values():
            devices.name += "_"
        written[place.devices] = devices.name
        model.ir_version = max(model.ir_version, MULTI_DEVICE_IR)
    layout = node.device_configurations.add()
    layout.ParseFromString(place.layout)
    layout.configuration_id = written[place.devices]
    tensors = [*node.input, *node.output]
    for spec in layout.sharding_spec:
        spec.tensor_name = tensors[int(spec.tensor_name)]
