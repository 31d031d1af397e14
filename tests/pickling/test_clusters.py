"""Real worker processes, which cannot import the functions that they are sent."""

import os
import runpy
import signal
from pathlib import Path

import numpy as np
import pytest
from pickle_samples import run_as_script

from jitney.core.errors import TypingError
from jitney.typed import Dict, List

SCRIPT = """
import numpy as np
from jitney import guvectorize, njit, prange, vectorize

WEIGHT = 3

@njit
def collatz(n):
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else WEIGHT * n + 1
        steps += 1
    return steps

@njit(parallel=True)
def collatz_block(block):
    out = np.empty_like(block)
    for i in prange(len(block)):
        out[i] = collatz(block[i])
    return out

@vectorize
def collatz_ufunc(n):
    return collatz(n)

@guvectorize(["void(int64[:], int64[:])"], "(n)->()")
def longest(row, out):
    out[0] = max([collatz(n) for n in row])

@njit
def tally(words, counts):
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts
"""

NUMBERS = np.arange(1, 241)


@pytest.fixture(scope="module")
def script():
    return run_as_script(SCRIPT)


@pytest.fixture(scope="module")
def steps(script):
    return np.array([script["collatz"].py_func(int(n)) for n in NUMBERS])


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "threads_per_worker": 2}
    # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, scheduler_kwargs=scheduler, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_dask(client, script, steps):
    import dask.array as da

    numbers = da.from_array(NUMBERS, chunks=30)
    for function in (script["collatz_block"], script["collatz_ufunc"]):
        assert np.array_equal(numbers.map_blocks(function, dtype=np.int64).compute(), steps)
    assert np.array_equal(script["collatz_ufunc"](numbers).compute(), steps)

    rows, expected = numbers.reshape(8, 30), steps.reshape(8, 30).max(axis=1)
    assert np.array_equal(da.apply_gufunc(script["longest"], "(n)->()", rows, output_dtypes=int).compute(), expected)
    assert np.array_equal(script["longest"](rows).compute(), expected)

    assert client.gather(client.map(script["collatz"], range(1, 21))) == steps[:20].tolist()
    counts = client.submit(script["tally"], List(["a", "é", "a"]), Dict({"b": 1})).result()
    assert (type(counts), dict(counts)) == (Dict, {"b": 1, "a": 2, "é": 1})

    with pytest.raises(OverflowError):
        client.submit(script["collatz"], 2**62 + 1).result()
    with pytest.raises(TypingError, match="in collatz"):
        client.submit(script["collatz"], "seven").result()


def test_dask_tells_functions_of_one_name_apart(client):
    namespace = run_as_script("from jitney import vectorize\nK = 1\nf = vectorize(lambda x: x * K)")
    first = client.submit(namespace["f"], 5)
    exec("K = 2", namespace)
    second = client.submit(namespace["f"], 5)
    exec("f = vectorize(lambda x: x + K)", namespace)
    assert client.gather([first, second, client.submit(namespace["f"], 5)]) == [5, 10, 7]


def test_the_example(client, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "cluster.py"))["main"](client, side=400)
    assert "set: 1.5" in capsys.readouterr().out


def test_dask_survives_a_killed_worker(client, script, steps, tmp_path):
    import dask.array as da

    def dies_once(block):
        if os.getpid() in workers and block[0] > len(NUMBERS) // 2:
            try:
                (tmp_path / "victim").symlink_to(str(os.getpid()))
            except FileExistsError:
                return block
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    workers = set(client.run(os.getpid).values())
    first = da.from_array(NUMBERS, chunks=30).map_blocks(script["collatz_block"], dtype=int)
    numbers = (da.from_array(NUMBERS, chunks=30) + 0 * first).map_blocks(dies_once, meta=NUMBERS[:0])
    longest = da.apply_gufunc(script["longest"], "(n)->()", numbers.reshape(8, 30), output_dtypes=int)
    futures = client.map(script["collatz"], range(21, 61))
    found = da.compute(first, numbers.map_blocks(script["collatz_ufunc"], dtype=int), longest)

    assert int(os.readlink(tmp_path / "victim")) in workers
    assert all(map(np.array_equal, found, (steps, steps, steps.reshape(8, 30).max(axis=1))))
    assert client.gather(futures) == steps[20:60].tolist()


# Forking is what the "multiprocessing" back end does, after this process has used its threads.
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_joblib(script, steps, backend):
    joblib = pytest.importorskip("joblib")
    script["collatz_block"](NUMBERS)
    blocks = np.split(NUMBERS, 4)
    # Larger arrays reach the workers as read-only memory maps.
    with joblib.Parallel(n_jobs=2, backend=backend, max_nbytes=100) as parallel:
        for name in ("collatz_block", "collatz_ufunc"):
            assert np.array_equal(np.concatenate(parallel(joblib.delayed(script[name])(b) for b in blocks)), steps)
        (counts,) = parallel([joblib.delayed(script["tally"])(List(["a", "a"]), Dict({"a": 1}))])
    assert dict(counts) == {"a": 3}
