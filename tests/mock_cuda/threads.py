"""Runs one thread of a kernel, as a generator that yields wherever it needs the others."""

import collections
import os
import re
import struct

from mock_cuda.arithmetic import decoder, operation, width
from mock_cuda.memory import GARBAGE, Region

LOCAL_START = 1 << 32
_SPACES = {"global": ("device", "managed", "pinned", "registered"), "const": ("const",)}
_SPACES |= {"shared": ("shared",), "local": ("local",)}
_UPDATES = {
    "exch": lambda old, value: value,
    "cas": lambda old, expected, value: value if old == expected else old,
    "inc": lambda old, limit: 0 if old >= limit else old + 1,
    "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
}


class Thread:
    def __init__(self, block, specials):
        self.block = block
        self.names = block.module.addresses | specials
        self.local = Region(LOCAL_START, memoryview(bytearray(GARBAGE * block.module.local_bytes)), "local")

    def at(self, address, size, words=(), alignment=None):
        region = self.block.find(address) or self.local
        assert address % (alignment or size) == 0, f"an access of {size} bytes at {address:#x} is not aligned"
        assert all(region.kind in _SPACES[word] for word in words if word in _SPACES), (
            f"{words} of {region.kind} memory"
        )
        assert region.kind != "device" or region.device == self.block.module.device, "memory of another device"
        return region.at(address, size)

    def run(self, function, parameters):
        registers = dict(self.names)

        def get(operand):
            # LLVM reads a register that was never written where it does not care for the value.
            return registers.get(operand, 0xA5A5A5A5) if isinstance(operand, str) else operand

        position = 0
        while True:
            guard, negated, opcode, words, operands = function.code[position]
            position += 1
            name = words[0]
            if guard and bool(registers[guard] & 1) == negated:
                continue
            if name == "bra":
                position = function.labels[operands[0]]
            elif name in ("mov", "cvta"):
                self._move(width(words[-1]), operands, registers, get)
            elif name in ("ld", "st"):
                self._access(words, operands, registers, get, parameters)
            elif name in ("ret", "exit"):
                return name
            elif name == "call":
                if (yield from self._call(operands, parameters)) == "exit":
                    return "exit"
            elif name in ("atom", "red"):
                yield None
                self._update(words, operands, registers, get)
            elif name in ("bar", "barrier", "shfl", "vote", "match", "activemask"):
                has_result = name not in ("bar", "barrier") or "red" in words
                result = yield words, list(map(get, operands[has_result:]))
                registers[operands[0] if has_result else None] = result
            elif "cc" in words or name in ("addc", "subc", "madc"):
                self._carry(words, operands, registers, get)
            elif name in ("membar", "fence", "nanosleep"):
                yield None
            else:
                assert name != "trap", "a kernel trapped"
                registers[operands[0]] = operation(opcode)(*map(get, operands[1:]))

    @staticmethod
    def _move(bits, operands, registers, get):
        target, source = operands
        if isinstance(source, list):
            part = bits // len(source)
            registers[target] = sum(get(each) % (1 << part) << k * part for k, each in enumerate(source))
        elif isinstance(target, list):
            part = bits // len(target)
            registers.update({each: (get(source) >> k * part) % (1 << part) for k, each in enumerate(target)})
        else:
            registers[target] = get(source) % (1 << bits)

    @staticmethod
    def _carry(words, operands, registers, get):
        bits, (target, *sources) = width(words[-1]), operands
        *factors, last = (get(each) % (1 << bits) for each in sources)
        first = operation(f"mul.{words[1]}.{words[-1]}")(*factors) if words[0].startswith("mad") else factors[0]
        last += registers["carry"] if words[0].endswith("c") else 0
        total = first - last if words[0].startswith("sub") else first + last
        registers[target] = total % (1 << bits)
        if "cc" in words:
            registers["carry"] = int(total != registers[target])

    def _access(self, words, operands, registers, get, parameters):
        (base, offset), items = operands[::-1] if words[0] == "ld" else operands
        items, size = items if isinstance(items, list) else [items], width(words[-1]) // 8
        if "param" in words:
            place = memoryview(parameters[base])[offset : offset + size * len(items)]
            assert len(place) == size * len(items), "a read past the end of a parameter"
        else:
            place = self.at((get(base) + offset) % 2**64, size * len(items), words)
        for k, item in enumerate(items):
            if words[0] == "st":
                place[k * size : (k + 1) * size] = (get(item) % 256**size).to_bytes(size, "little")
            else:
                value = int.from_bytes(place[k * size : (k + 1) * size], "little", signed=words[-1][0] == "s")
                registers[item] = value % 2**64

    def _update(self, words, operands, registers, get):
        target, (base, offset), *values = operands if words[0] == "atom" else [None, *operands]
        kind = words[-1]
        place = self.at((get(base) + offset) % 2**64, width(kind) // 8, words)
        name = next(word for word in words if word in ("add", "and", "or", "xor", "min", "max", *_UPDATES))
        values = [get(each) % (1 << width(kind)) for each in values]
        registers[target] = old = int.from_bytes(place, "little")
        place[:] = (_UPDATES.get(name) or operation(f"{name}.{kind}"))(old, *values).to_bytes(len(place), "little")

    def _call(self, operands, parameters):
        results, name, arguments = operands if len(operands) == 3 else [[], *operands]
        if name == "vprintf":
            return self._print(*(struct.unpack_from("<Q", parameters[each])[0] for each in arguments))
        callee = self.block.module.functions[name]
        passed = new_parameters(zip(callee.parameters, map(parameters.get, arguments), strict=True))
        outcome = yield from self.run(callee, passed)
        parameters.update({result: passed["func_retval0"] for result in results})
        return outcome

    def _text(self, address):
        region = self.block.find(address)
        return bytes(region.content[address - region.start :]).partition(b"\0")[0]

    def _print(self, template, values):
        addresses = iter(range(values, values + 8 * 32, 8))

        def field(match):
            if match[0] == b"%%":
                return b"%"
            bits = int.from_bytes(self.at(next(addresses), 8), "little")
            letter = match[0][-1:]
            value = (
                self._text(bits) if letter == b"s" else decoder({b"d": "s64", b"u": "u64", b"f": "f64"}[letter])(bits)
            )
            return match[0].replace(b"ll", b"") % value

        os.write(1, re.sub(rb"%(%|s|ll[du]|\+?f)", field, self._text(template)))


def new_parameters(given):
    return collections.defaultdict(lambda: bytearray(32), given)
