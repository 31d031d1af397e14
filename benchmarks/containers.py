"""Time each operation on lists, dicts and sets, compiled and under CPython.

Usage: python benchmarks/containers.py [part of a name]

Each statement runs in a loop over `i`, on containers of 1,000 ints. The figures are nanoseconds of CPU time for each
execution, the best of five runs. The loop itself is in both figures.
"""

import heapq
import sys
import time
from collections.abc import Callable
from typing import Any

from jitney import njit

SIZE = 1000
SETUP = f"""
    a = [k * 7919 % {SIZE} for k in range({SIZE})]
    b = a.copy()
    rows = [[k, k] for k in a]
    words = [WORDS[k] for k in a]
    d = {{k: k for k in a}}
    e = d.copy()
    names = {{word: 1 for word in words}}
    s = set(a)
    t = {{2 * k for k in a}}
    heap = sorted(a)
"""
WORDS = [f"w{k}" for k in range(SIZE)]

#: Each makes one step, with `k` below SIZE.
SHORT = {
    "list index": "total += a[k]",
    "list store": "a[k] = i",
    "list nested index": "total += rows[k][1]",
    "list append, pop": "a.append(i); total += a.pop()",
    "list display": "rows[k] = [i, k]",
    "list insert, del": "a.insert(k, i); del a[k]",
    "dict index": "total += d[k]",
    "dict store": "d[k] = i",
    "dict get, absent": "total += d.get(-k, 1)",
    "dict index, str": "total += names[words[k]]",
    "dict pop, setdefault": "total += d.pop(k); d.setdefault(k, i)",
    "dict popitem, store": "key, value = d.popitem(); d[key] = value",
    "set in": "total += k in t",
    "set discard, add": "s.discard(k); s.add(k)",
    "set pop, add": "s.add(s.pop())",
    "hash of a tuple": "total ^= hash((i, k))",
    "heapq pop, push": "heapq.heappush(heap, heapq.heappop(heap) + k)",
}
#: Each passes over a whole container.
LONG = {
    "list loop": "for x in a: total += x",
    "list comprehension": "total += len([x + i for x in a])",
    "list slice": "total += len(a[::2])",
    "list + list": "total += len(a + b)",
    "list * int": "total += len([i] * 1000)",
    "list ==": "total += a == b",
    "list in": "total += -1 - i in a",
    "list count": "total += a.count(k)",
    "list reverse": "a.reverse()",
    "sorted": "total += sorted(a)[k]",
    "sorted, key": "total += sorted(a, key=lambda x: x % 10)[k]",
    "sorted, str": "total += len(sorted(words))",
    "dict loop": "for x, y in d.items(): total += x + y",
    "dict comprehension": "total += len({x: i for x in a})",
    "dict copy": "total += len(d.copy())",
    "dict update": "d.update(e)",
    "dict ==": "total += d == e",
    "set loop": "for x in s: total += x",
    "set of a list": "total += len(set(a))",
    "set |": "total += len(s | t)",
    "set &": "total += len(s & t)",
    "set -": "total += len(s - t)",
    "set ^": "total += len(s ^ t)",
    "heapify": "h = a.copy(); heapq.heapify(h); total += h[0]",
}


def loop_over(statement: str) -> Callable[[int], int]:
    namespace: dict[str, Any] = {"heapq": heapq, "WORDS": WORDS}
    body = f"    total = 0\n    for i in range(n):\n        k = i % {SIZE}\n        {statement}\n    return total"
    exec(f"def run(n):{SETUP}{body}", namespace)
    function: Callable[[int], int] = namespace["run"]
    return function


def seconds(function: Callable[[int], int], count: int) -> float:
    def once() -> float:
        start = time.thread_time()
        function(count)
        return time.thread_time() - start

    return min(once() for _ in range(5))


def main(wanted: str = "") -> None:
    print(f"{'operation':24}{'CPython':>10}{'Jitney':>10}{'ratio':>8}")
    for statements, count in ((SHORT, 200_000), (LONG, 400)):
        for name, statement in statements.items():
            if wanted not in name:
                continue
            plain = loop_over(statement)
            compiled = njit(plain)
            assert compiled(count) == plain(count), name
            slow, fast = ((seconds(each, count) - seconds(each, 0)) / count * 1e9 for each in (plain, compiled))
            print(f"{name:24}{slow:10.1f}{fast:10.1f}{slow / fast:8.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
