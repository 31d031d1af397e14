"""Datetimes and timedeltas, beyond what the rows in numpy_table say."""

import itertools

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import types

DAY, NAT = np.datetime64("2024-02-29"), np.datetime64("NaT", "D")
DAYS = np.array(["1969-12-31", "2024-02-29", "NaT"], "M8[D]")


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(["Y", "3M", "W", "D", "90m"], 2)))
def test_units_convert_as_in_numpy(source, target):
    counts = np.append(np.random.default_rng(0).integers(-(10**6), 10**6, 200), [-1, 0, 1, -(2**63)])
    f = define(f"lambda t, d: (t.astype('M8[{target}]'), d.astype('m8[{target}]'))")
    agree(f, (counts.view(f"M8[{source}]"), counts.view(f"m8[{source}]")))


def test_scalars():
    f = define("lambda t, d: (t + d, t - t, -d * 2, d / 2, d // d, d % d, t < t + d, t == t, bool(d), np.isnat(t))")
    agree(f, (DAY, np.timedelta64(36, "h")), (NAT, np.timedelta64(0, "s")), (DAY, np.timedelta64("NaT", "m")))


def test_items_are_read_and_written():
    source = """def f(t, start):
        out = np.empty(len(t), 'M8[h]')
        total = np.timedelta64(0, 'D')
        for i, each in enumerate(t):
            out[i] = max(each, start)
            if not np.isnat(each):
                total += out[i] - start
        t[:1] = np.datetime64('NaT')
        return out, total"""
    agree(define(source), (DAYS, DAY))


@pytest.mark.skipif(hash(DAY) != hash(DAY.astype("M8[h]")), reason="this NumPy hashes by unit")
def test_they_are_keys_whatever_their_unit():
    source = """def f(t):
        seen = {t[0]: 0, t[1]: 1}
        hour = t[1].astype('M8[h]')
        return seen[t[1]], hour in seen, hour + 1 in seen, seen"""
    agree(define(source), (DAYS,))


def test_months_do_not_mix_with_days():
    with pytest.raises((jitney.TypingError, TypeError), match="timedelta"):
        jitney.njit(lambda a, b: a + b)(np.timedelta64(1, "M"), np.timedelta64(1, "D"))


def test_types_and_signatures():
    assert jitney.typeof(DAYS) == types.NPDatetime("D")[::1]
    assert jitney.typeof(np.timedelta64(1)) == types.NPTimedelta("")
    hours = jitney.njit("NPDatetime('h')(NPDatetime('h'), NPDatetime('D')[:])")(lambda t, days: max(t, days[0]))
    assert repr(hours(DAY, DAYS)) == repr(DAY.astype("M8[h]"))
