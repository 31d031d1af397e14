"""Structured dtypes and fixed-width strings."""

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import types
from jitney.np.numpy_support import as_dtype

POINT = np.dtype([("x", "f8"), ("y", "i2")])
BODY = np.dtype([("on", "?"), ("name", "U3"), ("höhe", "c8"), ("m", "f4", (2, 3)), ("at", POINT), ("tag", "S2")])


def points(aligned=False):
    return np.array([(1.5, 1), (-2.0, 2), (0.25, 3), (4.0, -4)], np.dtype(POINT.descr, align=aligned))


def bodies():
    return np.array([(k % 2, "aé😀"[:k], k * 1j, np.arange(3) + k, (k, -k), b"xy"[:k]) for k in range(4)], BODY)


def function(parameters, text):
    *statements, result = text.split("; ")
    return define(
        "\n ".join([f"def f({parameters}):", *statements, f"return {result}"]), POINT=POINT, FIRST=points()[0]
    )


@pytest.mark.parametrize(
    "text",
    [
        "a[1]['x'], a[-1][1], a[0][-2], len(a[0]), a[2].item(), a.tolist(), a.dtype.names, a[0].dtype.itemsize",
        "a[1]['x'] = 9; a[2]['y'] += 5; a[0] = a[3]; a[3] = (7, 8.9); a",
        "a['x'] += a['y']; a['y'] = 3; a['x'][::2] = 0; a['x'].sum(), a['y']",
        "r = a[1]; c = r.copy(); t = a.take(1); a['x'] = 5; r, c, t",
        "a[0], a[1] = a[1], a[0]; a[1:] = a[:-1]; a[:] = a[::-1]; a",
        "a[a['x'] > 0], a[[2, 0]], np.concatenate((a, a[:1])), np.repeat(a, 2), a.reshape(2, 2).T.copy()",
        "a[[0, 1]] = a[[1, 0]]; a[a['y'] > 2] = (0, 0); a",
        "np.zeros(2, POINT), np.ones_like(a), np.full(2, a[1]), np.array([a[1], a[0]])",
        "np.array([(1, 2), (3.5, 4)], POINT), np.array([(k, k) for k in range(3)], a.dtype)",
        "np.zeros(2, [('u', 'i4'), ('v', np.float32, (2,))])",
        "a[0] == a[1], a[0] == a[0].copy(), a != a[::-1], a == a[2]",
        "x, y = a[1]; [r['x'] * r['y'] + x + y + FIRST['x'] for r in a]",
        "a[9]['x']",
        "a[0]['y'] = 100000; a",
    ],
)
def test_records(text):
    agree(function("a", text), (points(),), (points(aligned=True)[::-1],))


@pytest.mark.parametrize(
    "text",
    [
        "a[3]['name'], a[1]['tag'], a[1]['on'], a[2]['höhe'], a[1]['m'], a[1]['at']['y'], a['m'], a['at']['x']",
        "a[0]['m'][1, 2] = 7; a[1]['m'] = 2; a[2]['at'] = a[3]['at']; a[0]['name'] = 'long'; a[3] = a[0]; a",
        "a[0] = (True, 'z', 2, [1, 2, 3], (4, 5), b'qrs'); a, a == a[0]",
    ],
)
def test_nested_fields(text):
    agree(function("a", text), (bodies(),))


def test_fields_are_attributes():
    f = jitney.njit(function("a, r", "a[0].x = r.y; r.x += 1; a.y = 7; a.x.sum(), r"))
    for a in points(), points().view(np.recarray):
        total, record = f(a, a[1])
        assert total == 5.25 and a.tolist() == [(2, 7), (-1, 7), (0.25, 7), (4, 7)]
        record["x"] = 8
        assert a[1]["x"] == 8


def test_field_name_as_argument():
    agree(lambda a, name: a[0][name] + a[name].sum(), (points(), "x"), (points(), "y"))


@pytest.mark.parametrize("text", ["a[0]['x'] = 1", "a['x'] = 1", "a[0] = a[1]", "for r in a: r['y'] = 0", "r['x'] = 1"])
def test_read_only_records(text):
    a = points()
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        jitney.njit(function("a, r", f"{text}; 0"))(a, a[0])
    assert a.tolist() == points().tolist()


def test_a_view_of_some_fields_leaves_the_others():
    whole, expected = bodies(), bodies()
    f = function("a", "a[0] = a[1]; a[:] = a[::-1]; a[[1]] = (0, 9); 0")
    f(expected[["on", "höhe"]])
    jitney.njit(f)(whole[["on", "höhe"]])
    assert whole.tobytes() == expected.tobytes()


def test_record_types():
    body, point = jitney.from_dtype(BODY), jitney.from_dtype(POINT)
    assert isinstance(body, types.Record) and as_dtype(body) == BODY and jitney.typeof(bodies()) == body[::1]
    assert (body.typeof("at"), body.offset("name"), body.size) == (point, 1, BODY.itemsize)
    assert body.typeof("m") == types.NestedArray(types.float32, (2, 3))
    assert (body.typeof("name"), body.typeof("tag")) == (types.UnicodeCharSeq(3), types.CharSeq(2))
    assert types.Record.make_c_struct(point.members).dtype == points(aligned=True).dtype
    f = jitney.njit(types.float64(point[:], point))(lambda a, r: a[0].x + r.y)
    assert f(points(), points()[2]) == 4.5


@pytest.mark.parametrize("dtype", [[("x", "O")], [("x", ">f8")], "V8"])
def test_unsupported_fields_are_named(dtype):
    with pytest.raises(jitney.TypingError, match="an array of dtype"):
        jitney.njit(lambda a: a[0])(np.zeros(1, dtype))


@pytest.mark.parametrize(
    "text",
    [
        "a[0], a[-1], [len(x) for x in a], a.tolist(), a[1] == s, a[1] + s",
        "a[0] = s + s; a[1] = a[2]; a[2] = 12345; a[3] = 'q'; a",
        "a[:] = a[::-1]; a[a == s] = a[0]; a",
        "a == s, a < a[::-1], s != a, a[[1, 0]], s in a",
        "np.concatenate((a, np.zeros(1, a.dtype))), np.full(2, s, a.dtype), np.array([s, s * 3], a.dtype)",
        "np.frombuffer(a.tobytes(), np.uint8, offset=1)",
    ],
)
def test_string_arrays(text):
    words = ["", "ab", "a\0c", "wxyz"]
    agree(function("a, s", text), (np.array([*words, "é😀"]), "ab"), (np.array(words, "S")[::-1], b"ab"))


def test_string_widths():
    text = "b = np.array(['x', 'yz']); b, np.append(b, a), a.astype('U1'), a.astype('U1') == 'a', np.ones(1, 'U2')"
    agree(function("a", text), (np.array(["abc", "d"]),))
    with pytest.raises(jitney.TypingError, match="Give a dtype"):
        jitney.njit(lambda n: np.array([str(n)]))(1)
