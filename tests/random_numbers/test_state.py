"""Seeds, and who owns which state."""

import os
import random
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from agreement import agree, define, live_objects

import jitney

SEEDS = [0, 1, 2**32 - 1, 2**32, 2**63, 2**64 - 1, -1, -(2**63)]
SEQUENCES = [np.array([5]), np.arange(700), np.array([1, -1]), np.array([2**40, 1]), (5,), (1, 2**63, 3)]


@jitney.njit
def seed(number):
    np.random.seed(number)
    random.seed(number)


@jitney.njit
def draw():
    return np.random.random(), random.random()


def on_new_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def expected(number):
    return np.random.RandomState(number).random(), random.Random(number).random()


def test_legacy_seeds():
    function = define("lambda a: (np.random.randn() * 0 == 0, np.random.seed(a), np.random.randn(3))")
    agree(function, *((each,) for each in [*SEEDS, *SEQUENCES[:-1], np.uint8(7), np.arange(0)]))


def test_python_seeds():
    function = define("lambda a: (random.gauss(0, 0) == 0, random.seed(a), random.gauss(0, 1))", random=random)
    agree(function, *((each,) for each in [*SEEDS, 2.5, -0.1, True]))


def test_generator_seeds():
    agree(define("lambda a: np.random.default_rng(a).random(3)"), *((each,) for each in [*SEEDS, *SEQUENCES]))


def test_no_seed_means_entropy():
    seed(1)
    seed(None)
    assert set(draw()).isdisjoint(expected(1))
    assert set(on_new_thread(draw)).isdisjoint(on_new_thread(draw))
    fresh = jitney.njit(lambda: np.random.default_rng().random())
    assert fresh() != fresh()


def test_each_thread_has_its_own_state():
    seed(1)
    assert on_new_thread(lambda: (seed(2), draw())[1]) == expected(2)
    assert draw() == expected(1)


def test_the_interpreter_has_its_own_state():
    seed(1)
    np.random.seed(2)
    random.seed(2)
    assert draw() == expected(1)
    assert (np.random.random(), random.random()) == expected(2)


def test_a_forked_child_is_reseeded():
    draw()
    seed(1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        os._exit(int(set(draw()).isdisjoint(expected(1))))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
    assert draw() == expected(1)


def test_a_generator_keeps_its_identity():
    generator = np.random.default_rng(1)
    assert jitney.njit(lambda r: np.random.default_rng(r))(generator) is generator
    assert jitney.njit(lambda r: isinstance(r, np.random.Generator))(generator)


def test_a_generator_in_a_signature():
    generator = np.random.default_rng(1)
    assert jitney.typeof(generator) == jitney.types.npy_rng
    assert jitney.njit("float64(npy_rng)")(lambda r: r.random())(generator) == np.random.default_rng(1).random()


def test_a_generator_for_each_parallel_iteration():
    def fill(out, number):
        for k in jitney.prange(len(out)):
            out[k] = np.random.default_rng((number, k)).normal()

    agree(fill, (np.zeros(100), 4), parallel=True)


def test_a_global_generator_advances():
    generator = np.random.default_rng(1)
    next_number = jitney.njit(lambda: generator.random())
    assert [next_number(), generator.random(), next_number()] == list(np.random.default_rng(1).random(3))


def test_a_generator_from_compiled_code_goes_on_in_python():
    def make(number):
        generator = np.random.default_rng(number)
        generator.integers(9)
        return generator, generator

    before = live_objects()
    (ours, again), (theirs, _) = jitney.njit(make)(5), make(5)
    assert live_objects() <= before
    assert ours is again
    assert ours.bit_generator.state == theirs.bit_generator.state
    assert ours.spawn(1)[0].random() == theirs.spawn(1)[0].random()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("np.random.normal(1j)", "real numbers"),
        ("np.random.seed(1.5)", "seed"),
        ("np.random.randint(5, dtype=float)", "dtype float64"),
        ("np.random.default_rng().random(dtype=int)", "float32 or float64"),
        ("np.random.default_rng().random(out=np.zeros(2, np.float32))", "out must be an array of float64"),
        ("np.random.dirichlet(np.ones((2, 2)))", "one-dimensional"),
        ("np.random.shuffle(np.array(1))", "at least one dimension"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(jitney.TypingError, match=message):
        jitney.njit(define(f"lambda: {text}"))()


def test_more_than_64_bits_raise():
    with pytest.raises(OverflowError, match="at most 64 bits"):
        jitney.njit(lambda k: random.getrandbits(k))(65)
