"""Time each string operation beside CPython's.

    python benchmarks/strings.py [WORD ...]

Both run the same function, a loop around the operation, so the cost of a call from Python is left out. Times are
CPU time per round, the best of several runs. With words, only the operations that contain one are timed.
"""

import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from jitney import njit

SENTENCE = "The quick brown fox, it's said,\tjumps over 12 lazy dogs\n"
#: The values of `s`.
TEXTS = {"short": SENTENCE[:20], "long": SENTENCE * 40, "wide": (SENTENCE.replace("o", "ω") + " fox") * 40}

#: Their time depends on `s`. `b` is its UTF-8, `same` an equal string, and `words` its words.
ON_TEXT = """
    s + s; s * 3; s[1:-1]; s[::-1]; s == same; s < same; "dogs!" in s; s.find("dogs!"); s.rfind("dogs!"); s.index(",")
    s.count("x"); s.count("fox"); s.startswith("The"); s.endswith(("a", "b")); s.strip(); s.strip("The\\n")
    s.removeprefix("The"); s.center(3000); s.zfill(30); s.expandtabs(); s.replace("x", "y"); s.replace("fox", "vixen")
    s.split(); s.split(","); s.rsplit(" ", 2); s.splitlines(); s.partition("fox"); " ".join(words)
    "".join(w for w in words); s.lower(); s.upper(); s.title(); s.capitalize(); s.swapcase(); s.casefold()
    s.isprintable(); s.istitle(); s.translate(table); repr(s); s.encode(); b.decode(); b.hex(); b.upper(); b.split()
    b.find(b"dogs!"); bytearray(b); sum(c == "a" for c in s); sum(s[k] in "aeiou" for k in range(len(s)))
    sum(c.isdigit() for c in s); sum(b); append_all(words); repr(words)
"""
#: `i` is the loop's counter.
ON_NUMBERS = """
    str(i); str(i * 0.37); hex(i); chr(i % 1000).isalpha(); int(digits); float(digits); digits.isdigit()
    f"{i * 0.37:.3f}"; f"{s:>30}"; f"{s!r}"; "%d %s" % (i, s); "%8.2e" % (i * 0.37); "{} {:>5}".format(s, i)
    f"{i}:{s}"; f"{i:08,d}"; str((i, s))
"""

#: The inputs alternate, so that no operation can be moved out of the loop.
LOOP = """
def loop(count, {parameters}):
    total = 0
    for i in range(count):
        {choices}
        if {operation}:
            total += 1
    return total
"""


def append_all(words: list[str]) -> str:
    text = ""
    for word in words:
        text += word
    return text


def inputs_for(text: str) -> dict[str, list[Any]]:
    texts = [text, text + "."]
    return {
        "s": texts,
        "same": [each.encode().decode() for each in texts],
        "b": [each.encode() for each in texts],
        "words": [each.split() for each in texts],
        "digits": ["1234567", "89"],
        "table": [{97: 98, 101: None}, {98: 97, 32: None}],
    }


def seconds_each(loop: Callable[..., int], inputs: list[Any]) -> float:
    def run(count: int) -> float:
        start = time.process_time()
        loop(count, *inputs)
        return time.process_time() - start

    count = 16
    run(count)
    while run(count) < 0.002:
        count *= 4
    return min(run(count) for _ in range(3)) / count


def time_both(operation: str, texts: list[str]) -> Iterator[tuple[float, float]]:
    names = [name for name in inputs_for("") if re.search(rf"(?<![%:])\b{name}\b(?!\")", operation)]
    source = LOOP.format(
        parameters=", ".join(f"all_{name}" for name in names),
        choices="; ".join(f"{name} = all_{name}[i & 1]" for name in names),
        operation=operation,
    )
    namespace: dict[str, Any] = {"append_all": append_all}
    exec(source, namespace)
    compiled = njit(namespace["loop"])
    for text in texts:
        inputs = [inputs_for(text)[name] for name in names]
        yield seconds_each(namespace["loop"], inputs), seconds_each(compiled, inputs)


def main() -> None:
    ratios = []
    print(f"{'ns: CPython, Jitney, ratio':46}" + "".join(f"{name:>24}" for name in TEXTS))
    for operations, texts in ((ON_TEXT, list(TEXTS.values())), (ON_NUMBERS, [TEXTS["short"]])):
        for operation in (each.strip() for each in operations.strip().replace("\n", ";").split(";")):
            if sys.argv[1:] and not any(word in operation for word in sys.argv[1:]):
                continue
            pairs = list(time_both(operation, texts))
            ratios += [theirs / ours for theirs, ours in pairs]
            print(f"{operation:46}" + "".join(f"{a * 1e9:9.0f}{b * 1e9:8.0f}{a / b:6.1f}x" for a, b in pairs))
    slower = sum(ratio < 1 for ratio in ratios)
    print(f"median {statistics.median(ratios):.1f}x, lowest {min(ratios):.2f}x; {slower} of {len(ratios)} are slower")


if __name__ == "__main__":
    main()
