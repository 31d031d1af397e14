"""Pickles that earlier versions wrote. If one of these fails, mend the reader: the files are never written again."""

import pickle
import sys

import pickle_samples as samples
import pytest

from jitney import typeof
from jitney.core.pickling import FORMAT
from jitney.core.types import Signature

STORED = {path.stem: pickle.loads(path.read_bytes()) for path in sorted(samples.STORED.iterdir())}


def stored(kind):
    return [pytest.param(file, name, id=f"{file}-{name}") for file in STORED for name in STORED[file][kind]]


def test_every_format_is_stored():
    assert set(STORED) == {f"format-{version}" for version in range(1, FORMAT + 1)}


@pytest.mark.parametrize(("file", "name"), stored("by name"))
def test_by_name(file, name):
    assert pickle.loads(STORED[file]["by name"][name]) is getattr(samples, name)


@pytest.mark.parametrize(("file", "name"), stored("by value"))
def test_by_value(file, name):
    pickled, (use, expected) = STORED[file]["by value"][name], samples.USES[name]
    if STORED[file]["python"] == sys.version_info[:2]:
        assert use(pickle.loads(pickled)) == expected
    else:
        with pytest.raises(pickle.UnpicklingError, match="another version of Python"):
            pickle.loads(pickled)


@pytest.mark.parametrize("file", STORED)
def test_data(file):
    fresh = samples.data()
    for name, pickled in STORED[file]["data"].items():
        loaded = pickle.loads(pickled)
        assert (type(loaded), repr(loaded)) == (type(fresh[name]), repr(fresh[name]))
        assert name == "untyped list" or typeof(loaded) == typeof(fresh[name])


@pytest.mark.parametrize("file", STORED)
def test_types(file):
    fresh = samples.all_types()
    for name, pickled in STORED[file]["types"].items():
        loaded = pickle.loads(pickled)
        assert loaded in fresh, name
        twin = fresh[fresh.index(loaded)]
        assert isinstance(loaded, Signature) or str(loaded.native) == str(twin.native)
        # An attribute that a class has gained since needs a default.
        assert all(hasattr(loaded, attribute) for attribute in vars(twin)), name
