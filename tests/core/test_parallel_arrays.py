"""Loops whose iterations share an array: each gives the serial answer, and gets threads where that allows."""

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import njit, prange

ROWS, WIDTH = 600, 8
RANDOM = np.random.default_rng(0)
ARGUMENTS = {
    "n": ROWS,
    "k": WIDTH,
    "out": np.zeros(ROWS * WIDTH),
    "m": RANDOM.integers(0, 99, (ROWS, WIDTH)).astype(float),
    "ptr": np.sort(RANDOM.integers(0, ROWS * WIDTH, ROWS + 1)),
    "perm": RANDOM.permutation(ROWS).astype(np.int32),
    "keys": RANDOM.integers(0, 5, ROWS),
    "rng": np.random.default_rng(1),
}

PROVEN, INSPECTED, COPIED = "line 2: parallel\n", "as the inspection allowed", "used threads and copies"
COLLIDING, SERIAL = "two of its parts may use the same item", ": serial, as"

needs_threads = pytest.mark.skipif(jitney.get_num_threads() < 2, reason="needs two cores")


@njit(inline="never")
def put(array, row, value):
    for j in range(array.shape[1]):
        array[row, j] += value


@njit(inline="never")
def sift(heap, value):
    """Its indexes depend on what it writes."""
    place = 0
    while place + 1 < len(heap) and heap[place + 1] < value:
        heap[place] = heap[place + 1]
        place += 1
    heap[place] = value


@njit
def count_down(row, left):
    if left > 0:
        row[left - 1] = left
        count_down(row, left - 1)


def loop(body, parameters, over="n"):
    lines = "".join(f"  {line}\n" for line in body.split("\n"))
    source = f"def f({', '.join(parameters)}):\n for i in prange({over}):\n{lines}"
    return define(source, prange=prange, put=put, sift=sift, count_down=count_down)


def diagnosis(compiled, capsys):
    compiled.parallel_diagnostics()
    return capsys.readouterr().out


@needs_threads
@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("out[2 * i] = i\nout[2 * i + 1] = -i", PROVEN),
        ("out[1:][i] = i", PROVEN),
        ("out[i - 1] += i", PROVEN),
        ("m[i].sort()", PROVEN),
        ("put(m, i, 1.0)", PROVEN),
        ("count_down(m[i], k)", PROVEN),
        ("out[keys[i]] = 1", PROVEN),
        ("for j in range(k): out[i * k + j] = i + j", INSPECTED),
        ("for j in range(k): out[j * n + i] = i + j", INSPECTED),
        ("for j in range(k): out[i * k + j] += 0.1 * j", INSPECTED),
        ("out[i] = i\nout[n + i] = -i", INSPECTED),
        ("out[i * k : (i + 1) * k] = m[i]", INSPECTED),
        ("out[i * k : (i + 1) * k][::2] = i", INSPECTED),
        ("sift(out[i * k : (i + 1) * k], i)", INSPECTED),
        ("at = i * k\nfor j in range(k):\n out[at] = j\n at += 1", INSPECTED),
        ("for j in range(ptr[i], ptr[i + 1]): out[j] = i", INSPECTED),
        ("out[ptr[i] : ptr[i + 1]] = i\nout[ptr[i] : ptr[i + 1]].sort()", INSPECTED),
        ("out[perm[i]] = i", INSPECTED),
        ("out[-1 - perm[i]] = i", INSPECTED),
        ("if i + 1 < n: out[perm[i + 1]] = i", INSPECTED),
        ("sift(m[perm[i]], i)", INSPECTED),
        ("out[perm[i] if i < n - 9 else n + i] = i", INSPECTED),
        ("if i > k: m[i] -= m[k]", INSPECTED),
        ("for j in range(n):\n p = perm[j]\n if i <= p < i + 1: sift(m[p], j)", INSPECTED),
        ("out[keys[i]] = i", COLLIDING),
        ("out[i // 7] = i", COLLIDING),
        ("for j in range(k + 1): out[i * (k - 1) + j] = i", COLLIDING),
        ("out[i * 2 : i * 2 + 3] = i", COLLIDING),
        ("out[i] = out[perm[i]] + 1", COLLIDING),
        ("m[i] += m[k]", COLLIDING),
        ("out[i] = np.dot(out[i + 1 : i + 40], out[i + 1 : i + 40]) + 1", COLLIDING),
        ("out[i : i + 9] = m[i, 0]\nout[i : i + 9].sort()", COLLIDING),
        ("out[i] = np.lib.stride_tricks.sliding_window_view(out, 3)[i, 2] + 1", COLLIDING),
        ("out[i % 2 * 2 :: 2][i] = i", SERIAL),
        ("out.reshape(k, n)[1, i] = out[i] + 1", SERIAL),
        ("m[i - 300] = i\nm[i] = -i", COLLIDING),
        ("out[int(out[i])] = i", SERIAL),
        ("m[k][0] = i\nm[k].sort()", SERIAL),
        ("out[i] = rng.random()", SERIAL),
    ],
)
def test_shared_arrays(body, verdict, capsys):
    assert verdict in diagnosis(agree(loop(body, ARGUMENTS), tuple(ARGUMENTS.values()), parallel=True), capsys)


@needs_threads
def test_an_index_that_wraps_onto_another(capsys):
    compiled = agree(loop("out[i] = i", ["out", "n"], over="-n, n"), (np.zeros(500), 500), parallel=True)
    assert "wraps round" in diagnosis(compiled, capsys)


KEYS = RANDOM.integers(0, 40, 60_000)
WEIGHTS = RANDOM.integers(-9, 9, len(KEYS))


@needs_threads
@pytest.mark.parametrize(
    ("body", "dtype", "verdict"),
    [
        ("a[keys[i]] += 1", "i8", COPIED),
        ("a[keys[i]] += 1", "u1", COPIED),
        ("a[keys[i]] -= w[i]\na[0] += 2", "f4", COPIED),
        ("a[keys[i]] += w[i]", "c16", COPIED),
        ("a[i % 40] ^= w[i]", "i2", COPIED),
        ("a[keys[i]] |= w[i]", "?", COPIED),
        ("a[keys[i]] = max(a[keys[i]], w[i])", "i4", COPIED),
        ("key = keys[i]\na[key] = min(a[key], w[i])", "f8", COPIED),
        ("if w[i] > a[keys[i]]: a[keys[i]] = w[i]", "f8", COPIED),
        ("key = keys[i]\na[key] = a[key] * 2 + 1", "i8", COLLIDING),
        ("key = keys[i]\na[key] += a[key]", "i8", COLLIDING),
        ("a[keys[i]] += 1\nw[i] = a[keys[i]]", "i8", COLLIDING),
        ("key = keys[i]\na[key] = w[i] - a[key]", "i8", COLLIDING),
    ],
)
def test_updates_that_collide(body, dtype, verdict, capsys):
    spaced = np.arange(80).astype(dtype)[::-2]
    compiled = agree(loop(body, ["a", "keys", "w"], "len(w)"), (spaced, KEYS, WEIGHTS.astype(dtype)), parallel=True)
    assert verdict in diagnosis(compiled, capsys)


@needs_threads
@pytest.mark.parametrize(
    "body", ["a += m[i]", "a[:] = a + 2 * m[i]", "for j in range(len(a) - 9): a[i % 9 + j] += m[i, j]"]
)
def test_whole_array_reductions(body, capsys):
    rows = RANDOM.integers(0, 9, (300, 200)).astype(float)
    compiled = agree(loop(body, ["a", "m"], "len(m)"), (np.ones(200), rows), parallel=True)
    assert COPIED in diagnosis(compiled, capsys)


@needs_threads
def test_windows_that_overlap_are_added_in_copies(capsys):
    body = "for j in range(k): out[i * 2 + j] += j"
    compiled = agree(loop(body, ["out", "n", "k"]), (np.zeros(1000), 300, 400), parallel=True)
    assert COPIED in diagnosis(compiled, capsys)


def test_sums_in_copies_repeat():
    compiled = njit(parallel=True)(loop("a[keys[i]] += w[i]", ["a", "keys", "w"], "len(w)"))
    totals = np.zeros((5, 40))
    for row in totals:
        compiled(row, KEYS, WEIGHTS / 7)
    assert (totals == totals[0]).all()


def test_updates_before_an_error_are_kept():
    keys = KEYS.copy()
    keys[45_000] = 99
    agree(loop("a[keys[i]] += 1", ["a", "keys"], "len(keys)"), (np.zeros(40, int), keys), parallel=True)


def test_an_inspection_loads_nothing_that_is_out_of_bounds():
    compiled = njit(parallel=True)(loop("out[perm[i * 10**9]] = i", ["out", "perm", "n"]))
    with pytest.raises(IndexError):
        compiled(np.zeros(ROWS), ARGUMENTS["perm"], ROWS)


def test_each_run_is_inspected_anew():
    order = np.arange(len(KEYS))
    calls = [(np.zeros(len(KEYS)), keys) for keys in (order, KEYS, order, order, KEYS, KEYS)]
    agree(loop("out[keys[i]] = i", ["out", "keys"], "len(keys)"), *calls, parallel=True)


def test_trusting(monkeypatch, capsys):
    monkeypatch.setenv("JITNEY_TRUST_PRANGE", "1")
    body = "at = ptr[i]\nwhile out[at] > 0:\n out[at] = -i\n at += 1\ncounts[i % 2] += 1"
    out = np.tile([1, 1, 0], 30_000)
    arguments = (out, np.arange(0, len(out), 3), np.zeros(2, int))
    assert SERIAL not in diagnosis(
        agree(loop(body, ["out", "ptr", "counts"], "len(ptr)"), arguments, parallel=True), capsys
    )
