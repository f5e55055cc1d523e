"""Saving and reading models, with their external data."""

import os

import numpy as np
import onnx
import onnxruntime as ort
import pytest

import onnx_array as xp

from ..routes import assert_same
from .models import floats, linear, parse

LARGE = floats(600, 500)
EYE = np.eye(600, dtype=np.float32)[:3]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder" / "model [1].onnx"


def save_with_location(path, location):
    """The large model, as another tool saves it, with its data said to be at `location`."""
    model = linear(LARGE)
    onnx.save(model, path, save_as_external_data=True, location="weights")
    for entry in model.graph.initializer[0].external_data:
        if entry.key == "location":
            entry.value = str(location)
    path.write_bytes(model.SerializeToString())


def test_external_data_that_we_write_are_read_by_others(path):
    model = linear(LARGE)
    xp.save(model, path, external_data=True)
    assert model == linear(LARGE)
    assert path.stat().st_size < 1000
    onnx.checker.check_model(path, full_check=True)
    assert_same(ort.InferenceSession(path).run(None, {"x": EYE}), [LARGE[:3]])
    assert_same(xp.load(path)(EYE), LARGE[:3])


def test_external_data_that_others_write_are_read_everywhere_in_a_model(path, route):
    graph = """(float[3] x, bool c) => (float[3] y) {
        y = If(c) <
            then_branch = yes () => (float[3] a) { a = Add(x, i) },
            else_branch = no () => (float[3] b) {
                k = Constant<value=float[1] {0}>()
                b = Sum(k, w)
            }>
    }"""
    model, data = parse(graph, w=LARGE[0, :3]), LARGE[1, :3]
    yes, no = (each.g for each in model.graph.node[0].attribute)
    yes.initializer.append(onnx.numpy_helper.from_array(data, "i"))
    no.node[0].attribute[0].t.CopyFrom(onnx.numpy_helper.from_array(data))
    onnx.save(model, path, save_as_external_data=True, size_threshold=0, convert_attribute=True)
    loaded = xp.load(path)
    assert_same(route(loaded, data, np.array(True)), data + data)
    assert_same(route(loaded, data, np.array(False)), data + LARGE[0, :3])


def test_a_download_cache_links_the_model_and_its_data_into_another_folder(path, tmp_path):
    save_with_location(path, "weights")
    (tmp_path / "model.onnx").symlink_to(path)
    (tmp_path / "snapshot").mkdir()
    for file in path.parent.iterdir():
        (tmp_path / "snapshot" / file.name).symlink_to(file)
    assert_same(xp.load(tmp_path / "snapshot" / path.name)(EYE), LARGE[:3])


def test_missing_or_truncated_external_data(path):
    save_with_location(path, "weights")
    with pytest.raises(
        ValueError, match="'w' keeps its external data in 'weights'; load the model"
    ):
        xp.load(path.read_bytes())
    os.truncate(path.with_name("weights"), 100)
    with pytest.raises(ValueError, match="'weights', which is truncated: it has 100 bytes"):
        xp.load(path)
    path.with_name("weights").unlink()
    with pytest.raises(FileNotFoundError, match="'weights', which is missing from"):
        xp.load(path)


@pytest.mark.parametrize("location", ["../weights", "link", "absolute"])
def test_external_data_outside_the_folder(path, tmp_path, location):
    save_with_location(path, tmp_path / "weights" if location == "absolute" else location)
    path.with_name("link").symlink_to(path.with_name("weights").rename(tmp_path / "weights"))
    with pytest.raises(ValueError, match="leads outside the model's folder"):
        xp.load(path)


def test_a_file_truncated_anywhere_is_refused(path):
    data = xp.export(xp.negative, xp.placeholder(("N",), xp.float32)).SerializeToString()
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match=r"^load: .*truncated"):
            xp.load(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"a,b\n1,2\n", "not an ONNX model"),
        (b"\x89PNG\r\n\x1a\n", "not an ONNX model"),
        (onnx.numpy_helper.from_array(EYE[0, :2], "x").SerializeToString(), "not .*ONNX"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"PK\x03\x04\x14\x00", "zip archive"),
        (b"\x1f\x8b\x08\x00", "gzip"),
    ],
)
def test_a_file_that_is_not_onnx(path, content, words):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"^load: .*{words}"):
        xp.load(path)


def test_a_damaged_name():
    with pytest.raises(ValueError, match="load: the model is damaged"):
        xp.load(linear().SerializeToString().replace(b"MatMul", b"Mat\xfful"))


def test_other_things_that_are_no_model(path):
    with pytest.raises(FileNotFoundError, match="model"):
        xp.load(path)
    with pytest.raises(
        TypeError, match="load: takes a path, bytes or a ModelProto, not GraphProto"
    ):
        xp.load(linear().graph)
    with pytest.raises(TypeError, match="save: takes a ModelProto and then a path"):
        xp.save(path, linear())
    model = linear()
    model.graph.initializer[0].dims[0] = 4
    with pytest.raises(
        ValueError, match="load: the data of the tensor 'w' disagree with its shape"
    ):
        xp.load(model)


@pytest.mark.parametrize("external_data", [False, True])
@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("turn", [0, -1])
def test_a_failed_save_leaves_the_old_model_whole(path, monkeypatch, external_data, step, turn):
    xp.save(linear(LARGE), path, external_data=external_data)
    faults = [False] * (1 + external_data)
    faults[turn] = True
    original = getattr(os, step)

    def failing(*args):
        if faults.pop(0):
            raise OSError("No space left on device")
        return original(*args)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, step, failing)
        xp.save(linear(-LARGE), path, external_data=external_data)
    assert_same(xp.load(path)(EYE), LARGE[:3])
    assert all(file.is_file() for file in path.parent.iterdir())


def test_saving_again_replaces_the_data_file_and_keeps_the_permissions(path):
    xp.save(linear(LARGE), path, external_data=True)
    renamed = path.rename(path.with_name("kept.onnx"))
    for weights in -LARGE, 2 * LARGE, 2 * LARGE:
        xp.save(linear(weights), path, external_data=True)
        assert_same(xp.load(path)(EYE), weights[:3])
        assert len(list(path.parent.iterdir())) == 4
    path.chmod(0o600)
    xp.save(linear(), path)
    assert (path.stat().st_mode & 0o777, len(list(path.parent.iterdir()))) == (0o600, 3)
    assert_same(xp.load(renamed)(EYE), LARGE[:3])


@pytest.mark.parametrize("external_data", [False, True])
def test_a_model_read_without_its_weights_is_saved_only_beside_them(path, tmp_path, external_data):
    xp.save(linear(LARGE), path, external_data=True)
    model = onnx.load(path, load_external_data=False)
    model.doc_string = "Edited."
    xp.save(model, path, external_data=external_data)
    assert_same(xp.load(path)(EYE), LARGE[:3])
    with pytest.raises(FileNotFoundError, match="read the model with its data"):
        xp.save(model, tmp_path / "elsewhere.onnx")


def test_saving_through_a_link(path, tmp_path):
    (link := tmp_path / "latest.onnx").symlink_to(path)
    xp.save(linear(LARGE), link, external_data=True)
    assert link.is_symlink()
    assert_same(xp.load(link)(EYE), LARGE[:3])
    with pytest.raises(IsADirectoryError, match="is a folder"):
        xp.save(linear(), tmp_path)


def test_a_model_with_more_than_2_gb_of_constants(path):
    table = np.zeros((2**21 + 1, 256), np.float32)
    rows = np.array([0, 2**20, len(table) - 1])
    table[rows] = expected = floats(3, 256)
    model = xp.export(lambda i, table=table: xp.asarray(table)[i], xp.placeholder(("N",), xp.int64))
    del table
    xp.save(model, path)
    del model
    assert_same(ort.InferenceSession(path).run(None, {"i": rows}), [expected])
    loaded = xp.load(path)
    for file in path.parent.iterdir():
        file.unlink()
    assert_same(xp.jit(lambda i: -loaded(i))(rows), -expected)
