import copy
import gc
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pickle_samples as samples
import pytest
from pickle_samples import run_as_script

from jitney import njit, typeof, types
from jitney.core import pickling
from jitney.typed import Dict, List, Set


def in_new_process(script, given):
    """The value of the script's `result`, in a process where `given` has been through a pickle."""
    start = f"import pickle, sys; sys.path.append({str(Path(samples.__file__).parent)!r})\n"
    whole = f"{start}given = pickle.load(sys.stdin.buffer)\n{script}\npickle.dump(result, sys.stdout.buffer)"
    child = subprocess.run([sys.executable, "-c", whole], input=pickle.dumps(given), capture_output=True)
    assert child.returncode == 0, child.stderr.decode()
    return pickle.loads(child.stdout)


def as_a_worker_would(pickled):
    """Load without finding the original."""
    pickling._known.clear()
    return pickle.loads(pickled)


def test_everything_works_in_a_new_process():
    script = "from pickle_samples import USES\nresult = {name: USES[name][0](each) for name, each in given.items()}"
    assert in_new_process(script, samples.by_value()) == {name: result for name, (_, result) in samples.USES.items()}


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_the_same_process_gets_the_original(protocol):
    for each in (*samples.by_name(), *samples.by_value().values(), np.add):
        assert pickle.loads(pickle.dumps(each, protocol)) is each


def test_copies_are_the_original():
    for name, each in samples.by_value().items():
        assert name == "interpreted" or copy.copy(each) is each is copy.deepcopy(each)


def test_what_can_be_imported_goes_by_name():
    assert all(len(pickle.dumps(each)) < 100 for each in samples.by_name())


def test_pickles_do_not_vary():
    """Dask names a task by the hash of its function's pickle."""
    for each in samples.by_value().values():
        assert pickle.dumps(each) == pickle.dumps(each)


def test_a_worker_loads_each_once():
    for each in samples.by_value().values():
        pickled = pickle.dumps(each)
        loaded = as_a_worker_would(pickled)
        assert each is not loaded is pickle.loads(pickled)


@pytest.mark.parametrize(
    "change", ["SCALE = 3.0", "TABLE[0] = 1.5", "inner = njit(lambda: 3.0)", "PLAIN = (lambda: 1.5,)"]
)
@pytest.mark.parametrize("decorator", ["njit", "vectorize"])
def test_a_worker_notices_changed_globals(decorator, change):
    namespace = run_as_script(
        "import numpy as np\nfrom jitney import njit, vectorize\n"
        "SCALE, TABLE, PLAIN = 2.0, np.ones(1), (lambda: 1.0,)\n"
        "inner = njit(lambda: SCALE * TABLE[0])\n"
        f"f = {decorator}(lambda x: x * inner() * PLAIN[0]())"
    )
    before = pickle.dumps(namespace["f"])
    exec(change, namespace)
    after = pickle.dumps(namespace["f"])
    assert (as_a_worker_would(before)(1.0), pickle.loads(after)(1.0), pickle.loads(before)(1.0)) == (2, 3, 2)


def test_threads_load_at_once():
    pickled = pickle.dumps(samples.by_value()["uses_globals"])
    pickling._known.clear()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: pickle.loads(pickled)(2.5), range(8))) == {(14.5, np.inf)}


def test_submodules_are_imported():
    f = run_as_script("import xml.dom, jitney\nf = jitney.njit(lambda: xml.dom.INDEX_SIZE_ERR)")["f"]
    assert in_new_process("result = given()", f) == 1


OVERLOADED = """
from jitney import njit, types
from jitney.extending import overload, register_jitable

def size(x):
    pass

@overload(size)
def of_anything(x):
    return lambda x: 1

@overload(size)
def of_a_tuple(x):
    if isinstance(x, types.BaseTuple):
        return lambda x: size(x[0]) + size(x[1])

@register_jitable(error_model="numpy")
def divide(x, y):
    return x / y

f = njit(lambda: (size((1, (2, 3))), divide(1.0, 0.0)))
"""


def test_overloads_travel_with_their_function():
    pickled = pickle.dumps(run_as_script(OVERLOADED)["f"])
    loaded = as_a_worker_would(pickled)
    assert loaded() == (3, np.inf)
    assert as_a_worker_would(pickle.dumps(loaded))() == (3, np.inf)


def test_cloudpickle_sends_classes_intrinsics_and_registered_modules():
    cloudpickle = pytest.importorskip("cloudpickle")
    source = """
import collections, enum
from jitney import njit
from jitney.extending import intrinsic
Pair, Side = collections.namedtuple("Pair", "a b"), enum.IntEnum("Side", "LEFT RIGHT")

@intrinsic
def negated(context, x):
    return x(x), lambda context, builder, signature, args: builder.neg(args[0])

f = njit(lambda x: Pair(negated(x), Side.RIGHT.value).a * 2)
"""
    f = run_as_script(source)["f"]
    assert cloudpickle.dumps(f) == cloudpickle.dumps(f)
    assert in_new_process("result = pickle.loads(given)(4)", cloudpickle.dumps(f)) == -8

    cloudpickle.register_pickle_by_value(samples)
    try:
        pickled = cloudpickle.dumps((samples.successor, samples.halved))
    finally:
        cloudpickle.unregister_pickle_by_value(samples)
    script = "f, g = pickle.loads(given)\nresult = g(f(2)), 'pickle_samples' in sys.modules"
    assert in_new_process(script, pickled) == (1.5, False)


def test_a_jitclass_must_be_importable():
    cloudpickle = pytest.importorskip("cloudpickle")
    local = run_as_script("from jitney.experimental import jitclass\n@jitclass\nclass Local:\n x: int")["Local"]
    with pytest.raises(pickle.PicklingError, match="define it in a module"):
        cloudpickle.dumps(local())


def test_pickling_keeps_nothing_alive():
    made = samples.by_value()
    functions = [weakref.ref(made[name].py_func) for name in ("closure", "declared")]
    functions.append(weakref.ref(made["open_gufunc"]._definition.function))
    pickle.dumps(made)
    del made
    gc.collect()
    assert not any(each() for each in functions)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_data_and_types(protocol):
    for each in samples.data().values():
        assert repr(pickle.loads(pickle.dumps(each, protocol))) == repr(each)
    for each in (*samples.all_types(), *map(typeof, (range(1), slice(1), b"", samples.Colour.RED, samples.successor))):
        assert pickle.loads(pickle.dumps(each, protocol)) == each


def test_containers_keep_python_and_numpy_numbers_apart():
    big = 2**62
    first, value = njit(lambda items: items[0][0] * 4), njit(lambda table: table[1] * 4)
    with pytest.raises(OverflowError):
        first(copy.deepcopy(List([(big, 1.0)])))
    with pytest.raises(OverflowError):
        value(copy.deepcopy(Dict({1: big})))
    assert first(copy.deepcopy(List([(np.int64(big), 1.0)]))) == 0
    scaled = njit(lambda factors: np.ones(1, np.float32) * factors[0])
    assert scaled(copy.deepcopy(List([0.5]))).dtype == np.float32
    assert scaled(copy.deepcopy(List([np.float64(0.5)]))).dtype == np.float64


def test_containers_of_optionals_and_of_plain_containers():
    optional = List.empty_list(types.Optional(types.int8))
    optional.extend([None, 1])
    for each in (optional, List([[1], [2, 3]]), List([{1: "a"}]), Set([(1, "a")]), Dict.empty(types.int8, types.f4[:])):
        assert repr(copy.deepcopy(each)) == repr(each)


def test_a_later_format_is_refused(monkeypatch):
    monkeypatch.setattr(pickling, "FORMAT", 99)
    for each in (*samples.by_value().values(), List([1]), Dict(), Set()):
        with pytest.raises(pickle.UnpicklingError, match="format 99"):
            pickle.loads(pickle.dumps(each))


def test_a_pickle_keeps_its_values_in_the_process_that_made_it():
    namespace = run_as_script("from jitney import njit\nK = 1\nf = njit(lambda x: x * K)")
    pickled = pickle.dumps(namespace["f"])
    with ThreadPoolExecutor(1) as scheduler:
        passed_on = scheduler.submit(pickle.loads, pickled).result()
    exec("K = 2", namespace)
    assert passed_on(5) == pickle.loads(pickled)(5) == 5
