"""String tensors, their conversion to and from numbers, and `map_values`."""

import numpy as np
import pytest

import onnx_array as xp

from .routes import assert_same

WORDS = ["zèbre", "", "猫", "a b", "😀", "\uffff", "猫", "Z", "a\0b"]
words = np.array(WORDS, object)
rng = np.random.default_rng(0)


def strings(items):
    return np.array(items, object)


@pytest.mark.parametrize("dtype", [str, object, np.dtypes.StringDType()], ids=str)
def test_numpy_strings_convert(dtype):
    array = np.array(WORDS, dtype)
    assert xp.asarray(array).dtype == xp.string
    assert xp.asarray(array).tolist() == WORDS
    assert xp.jit(lambda x: x + "é")(array).tolist() == [word + "é" for word in WORDS]


def test_strings_are_moved_joined_and_tested(route):
    def function(ns, x):
        y = x.copy()
        y[1::2] = "é"
        return [
            x[::-2],
            x[x != "猫"],
            ns.take(x, np.array([2, -1])),
            ns.concat([x, y]),
            ns.stack([x, y]).T,
            ns.where(x == "猫", y + "s", x),
            "<" + x[:, None] + x,
            ns.full(x.shape, "ß", dtype=x.dtype),
            ns.isin(x, strings(["猫", ""])),
            ns.isin(x, "Z"),
            ns.isin(x, []),
        ]

    assert_same(route(lambda x: function(xp, x), words), function(np, words))


@pytest.mark.parametrize("x", [words, words[:0], words.reshape(3, 3)], ids=["1d", "empty", "2d"])
def test_strings_order_by_code_point(route, x):
    def function(ns, x):
        order = ns.argsort(x, stable=True)
        return x < "a c", x[:, None] >= x, ns.sort(x), order, tuple(ns.unique_all(x))

    assert_same(route(lambda x: function(xp, x), x), function(np, x))


def test_strings_refuse_arithmetic():
    x = xp.asarray(WORDS)
    for function in (xp.exp, xp.sum, lambda x: x * 2, lambda x: x + 1, lambda x: x - x):
        with pytest.raises(TypeError, match="cast first"):
            function(x)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [xp.float16, xp.float32, xp.float64], ids=str)
def test_floats_are_spelled_as_numpy_spells_them(route, dtype):
    anything = np.frombuffer(rng.bytes(2000 * dtype.itemsize), dtype)
    tens = [float(f"{m}e{n}") for m in (1, 5) for n in range(-324, 309)]
    round_ones = np.array([*2.0 ** np.arange(-1074, 1024), *tens, -0.0, -np.inf, np.nan], dtype)
    x = np.concatenate([anything, round_ones, np.nextafter(round_ones, 0)])
    assert_same(route(lambda x: xp.astype(x, xp.string), x), strings(x.astype(str)))


@pytest.mark.parametrize(
    "x",
    [
        np.array([0.1, 1 / 3, -0.0, 1.7976931348623157e308, 2.3e-308, np.inf, np.nan]),
        np.float32([0.1, 16777215, 1e-45]),
        np.array([-(2**63), 2**63 - 1]),
        np.uint64([2**64 - 1]),
        np.int8([[-128, 65]]),
        np.float64(2.5),
        np.zeros((0, 2)),
    ],
    ids=repr,
)
def test_numbers_survive_a_round_trip(route, x):
    x = np.asarray(x)
    assert_same(route(lambda x: x.astype(xp.string).astype(x.dtype), x), x)


@pytest.mark.parametrize("dtype", [xp.bfloat16, xp.float8_e4m3fn, xp.int4], ids=str)
def test_types_that_numpy_lacks_survive_a_round_trip(dtype):
    assert xp.asarray([3, -2], dtype=dtype).astype(xp.string).astype(dtype).tolist() == [3, -2]


def test_bool_follows_numpy(route):
    assert route(lambda x: x.astype(str), np.array([True, False])).tolist() == ["True", "False"]
    assert route(lambda x: x.astype(bool), strings(["", "0"])).tolist() == [False, True]


def test_numbers_as_people_write_them(route):
    x = strings([" 1.5 ", "+.5", "1.", "1E3", "-Infinity", "NaN", "007"])
    assert_same(route(lambda x: x.astype(xp.float64), x), np.array(list(map(float, x))))


@pytest.mark.parametrize(
    ("text", "dtype", "message"),
    [
        ("12abc", xp.float64, "not a decimal number"),
        ("1,5", xp.float32, "not a decimal number"),
        ("", xp.float64, "not a decimal number"),
        ("1e3", xp.int64, "not a decimal number"),
        ("-1", xp.uint64, "not a decimal number"),
        ("300", xp.int8, "outside the normal range"),
        ("9223372036854775808", xp.int64, "outside the normal range"),
        ("1e400", xp.float64, "outside the normal range"),
    ],
)
def test_a_string_that_is_no_number_is_refused(route, text, dtype, message):
    with pytest.raises(Exception, match=message):
        route(lambda x: xp.astype(x, dtype), strings(["1", text]))


@pytest.mark.parametrize(
    ("x", "mapping", "default", "expected"),
    [
        (strings([["猫", "?"], ["", "猫"]]), {"猫": 3, "": 4}, -1, [[3, -1], [4, 3]]),
        (strings("a"), {"a": "é"}, "", strings("é")),
        (strings([]), {"a": True}, False, np.zeros(0, bool)),
        (strings(["a"]), {}, 0.5, [0.5]),
        (np.uint8([44, 1, 2]), {300: "x", np.int64(1): "y", 2.5: "z"}, "", strings(["", "y", ""])),
        (np.uint64([2**64 - 1, 0]), {-1: 1, 2**64 - 1: 2}, 0, [2, 0]),
        (np.float32([0.1, -0.0, np.nan, 5]), {0.1: 1, 0: 2, np.nan: 3}, 0, [1, 2, 3, 0]),
        (strings(["a", "b"]), {"a": np.float32(2)}, np.float32(0), np.float32([2, 0])),
        (np.array([True, False]), {True: 1.5}, np.nan, [1.5, np.nan]),
    ],
)
def test_map_values(route, x, mapping, default, expected):
    assert_same(route(lambda x: xp.map_values(x, mapping, default), x), np.asarray(expected))


def test_map_values_sees_a_changed_mapping():
    x, mapping = xp.asarray(["a", "b"]), {"a": 1}
    assert xp.map_values(x, mapping, 0).tolist() == [1, 0]
    mapping["b"] = 2
    assert xp.map_values(x, mapping, 0).tolist() == [1, 2]


def test_a_large_table_takes_no_more_nodes():
    def nodes(count):
        mapping = {str(n): n for n in range(count)}
        x = xp.placeholder(("N",), xp.string)
        return len(xp.export(lambda x: xp.map_values(x, mapping, -1), x).graph.node)

    assert nodes(20_000) == nodes(2)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({1: 0}, "keys for a string tensor are strings"),
        ({"a": "b"}, "numbers or strings, not int and str"),
        (["a"], "is a dict"),
    ],
)
def test_map_values_refuses_what_does_not_fit(mapping, message):
    with pytest.raises(TypeError, match=f"map_values: .*{message}"):
        xp.map_values(xp.asarray(["a"]), mapping, 0)


def test_a_scan_carries_a_growing_string(route):
    def joined(x):
        return xp.scan(lambda text, word: (text + word, text + word), "", x)

    last, steps = route(joined, np.array(list("abcd"), object))
    assert (last, steps.tolist()) == ("abcd", ["a", "ab", "abc", "abcd"])


@pytest.mark.parametrize("dtype", [xp.float16, xp.float32])
def test_a_number_out_of_range_is_explained_for_narrow_floats_too(route, dtype):
    with pytest.raises(Exception, match="outside the normal range"):
        route(lambda x: xp.astype(x, dtype), np.array(["1e400"], object))


def test_an_exact_key_wins_over_one_that_rounds_to_it(route):
    codes = {2**24 + 1: 1, 2**24: 2, 0.1: 3}
    found = route(lambda x: xp.map_values(x, codes, 0), np.float32([2**24, 0.1]))
    assert found.tolist() == [2, 3]
