import traceback
from dataclasses import dataclass

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import njit
from jitney.experimental import jitclass


class Failure(Exception):
    def __init__(self, code, where="nowhere"):
        super().__init__(f"failed with {code}")
        self.code, self.where = code, where


class Fatal(Failure):
    pass


@njit(inline="never")
def fail(n):
    held = np.ones(n + 1)
    if n == 1:
        raise ValueError("bad", n)
    if n == 2:
        raise Failure(n * 10, where="here")
    if n == 3:
        raise Fatal(7)
    if n == 4:
        raise KeyError
    return 12 // (n - 5) + int(held[0])


HANDLERS = [
    "except (ValueError, ZeroDivisionError): return -1",
    "except LookupError: return -2\n except Exception: return -3",
    "except ValueError as e: return e.args[1]",
    "except Exception as e: return len(e.args)",
    "except Exception as e: return len(str(e)) + 100 * len(repr(e))",
    "except Failure as e: return e.code + 1",
    "except Failure as e: return len(f'{e.code:>9} {e}')",
    "except Failure as e: return 1 if e.where == 'here' else 2",
    "except Exception as e: return isinstance(e, Failure) + 2 * isinstance(e, (Fatal, KeyError))",
    "except Exception as e: return int(type(e) is Failure) + 2 * (type(e).__name__ == 'KeyError')",
    "except Exception as e: return getattr(e, 'code', -1) + hasattr(e, 'where')",
    "except Exception as e: return int(e.__cause__ is None)",
    "except Failure as e:\n  e.code = 5\n  return int(e.code)",
    "except Exception as e: raise e",
    "except Exception:\n  try: fail(4)\n  except KeyError: pass\n  raise",
    "except Exception as e:\n  try: fail(4)\n  except KeyError as k: return int(k.__context__ is e)",
    "except ValueError: return 1\n else: return 2\n finally: log[0] = 9",
    "finally:\n  log[0] = 9\n  if n == 2: return 5",
    "except Exception as e: saved = e\n if n in (1, 2): raise saved",
    "except Exception:\n  error = ValueError(n) if n > 2 else IndexError('low')\n  raise error",
    "except Exception as e:\n  match e:\n   case Fatal(): return 1\n   case Failure(code=20): return 2",
]


@pytest.mark.parametrize("handler", HANDLERS)
def test_handlers(handler):
    source = f"def f(n, log):\n try: log[1] = fail(n)\n {handler}\n return 0"
    function = define(source, fail=fail, Failure=Failure, Fatal=Fatal)
    agree(function, *((n, np.zeros(2, int)) for n in range(6)))


def test_run_time_arguments_reach_python():
    with pytest.raises(Failure, match="failed with 20") as caught:
        fail(2)
    assert (caught.value.code, caught.value.where) == (20, "here")


def test_messages_of_checks():
    def f(a, i):
        try:
            return str(a[i] // i)
        except (IndexError, ZeroDivisionError) as e:
            return f"{type(e).__name__}: {e}"

    assert njit(f)(np.arange(3), 5).startswith("IndexError: index 5 is out of bounds")
    assert njit(f)(np.arange(3), 0).startswith("ZeroDivisionError")


def lines_of(error):
    return [frame.line for frame in traceback.extract_tb(error.__traceback__)]


def test_chains_and_tracebacks():
    @njit
    def f(n, how):
        try:
            fail(n)
        except ValueError as e:
            if how == 0:
                raise KeyError(n) from e
            if how == 1:
                raise KeyError("plain") from None
            if how == 2:
                raise
            return 1 // (how - 3)

    errors = []
    for how, expected in enumerate([KeyError, KeyError, ValueError, ZeroDivisionError]):
        with pytest.raises(expected) as caught:
            f(1, how)
        errors.append(caught.value)
    inner = ["fail(n)", 'raise ValueError("bad", n)']
    assert errors[0].__cause__ is errors[0].__context__ and errors[0].__cause__.args == ("bad", 1)
    assert lines_of(errors[0])[-1] == "raise KeyError(n) from e" and lines_of(errors[0].__cause__) == inner
    assert errors[1].__suppress_context__ and errors[1].__cause__ is None
    assert lines_of(errors[2])[-2:] == inner and errors[2].__context__ is None
    assert type(errors[3]) is ZeroDivisionError and lines_of(errors[3].__context__) == inner


def test_an_attribute_of_another_type_raises():
    @njit
    def f(x):
        found = 0
        try:
            if x:
                raise Failure(x)
        except Failure as e:
            found = e.code
        return found

    assert f(3) == 3
    with pytest.raises(TypeError, match="expected int64 from Python, but got float"):
        f(2.5)


def test_misuse():
    with pytest.raises(RuntimeError, match="No active exception"):
        njit(define("def f(): raise"))()
    with pytest.raises(jitney.TypingError, match="cannot raise int64"):
        njit(define("def f(x): raise x"))(1)
    with pytest.raises(TypeError, match="must derive from BaseException"):
        njit(define("def f(): raise np"))()


class Recorder:
    def __enter__(self):
        self.log[0] += 1
        return 5

    def __exit__(self, kind, error, trace):
        self.log[1] += 1 if kind is None else 10
        return kind is not None and issubclass(kind, Failure)


@jitclass([("log", jitney.int64[:])])
class CompiledRecorder(Recorder):
    def __init__(self, log):
        self.log = log


@dataclass
class DataRecorder(Recorder):
    log: np.ndarray


@pytest.mark.parametrize("manager", [CompiledRecorder, DataRecorder])
def test_context_managers(manager):
    def f(n, log):
        for _ in range(2):
            with manager(log) as five:
                if n == 6:
                    continue
                return fail(n) + five
        return -1

    agree(f, *((n, np.zeros(2, int)) for n in range(7)))


def test_a_global_context_manager():
    class Quiet:
        def __enter__(self):
            return None

        def __exit__(self, kind, error, trace):
            return isinstance(error, ZeroDivisionError)

    quiet = Quiet()

    def f(n):
        with quiet:
            return fail(n)
        return -1

    agree(f, (0,), (1,), (5,))
