"""Loads modules, and runs the threads of each block together."""

import itertools

import numpy as np

from mock_cuda import ptx
from mock_cuda.memory import GARBAGE, Region
from mock_cuda.threads import LOCAL_START, Thread, new_parameters

SHARED_START = 1 << 24
WARP = 32


class Module:
    def __init__(self, text, memory, device):
        self.memory, self.device = memory, device
        self.functions, variables = ptx.parse(text)
        self.addresses, self.allocations = {}, []
        self.shared_bytes = self.local_bytes = self.constant_bytes = 0
        for name, variable in sorted(variables.items(), key=lambda item: item[1].size is None):
            room = -(-(variable.size or 0) // 16) * 16
            if variable.space == "shared":
                self.addresses[name] = SHARED_START + self.shared_bytes
                self.shared_bytes += room
            elif variable.space == "local":
                self.addresses[name] = LOCAL_START + self.local_bytes
                self.local_bytes += room
            else:
                kind = "const" if variable.space == "const" else "device"
                self.addresses[name] = memory.allocate(variable.content.ljust(variable.size, b"\0"), kind, device)
                self.allocations.append(self.addresses[name])
                self.constant_bytes += room * (kind == "const")

    def launch(self, function, grid, block, dynamic_bytes, parameters):
        with np.errstate(all="ignore"):
            # Blocks may run in any order, so the last goes first.
            for index in reversed(_indexes(grid)):
                specials = _named("ctaid", index) | _named("nctaid", grid) | _named("ntid", block)
                Block(self, dynamic_bytes).run(
                    function, block, specials | {"%dynamic_smem_size": dynamic_bytes}, parameters
                )


def _indexes(extents):
    return [index[::-1] for index in itertools.product(*map(range, extents[::-1]))]


def _named(register, values):
    return {f"%{register}.{axis}": value for axis, value in zip("xyz", values, strict=True)}


def _shuffled(mode, lane, offers):
    _, source, last, _ = offers[lane]
    source = {
        "idx": source % WARP,
        "up": lane - source % WARP,
        "down": lane + source % WARP,
        "bfly": lane ^ source % WARP,
    }[mode]
    is_valid = source >= last if mode == "up" else source <= last
    return offers.get(source if is_valid else lane, [0xA5A5A5A5])[0]


def _result(words, own, offers):
    """`offers` has the operands of each thread that takes part, by its lane or, for a barrier, by its number."""
    if words[0] == "shfl":
        return _shuffled(words[2], own, offers)
    if words[0] == "match":
        return sum(1 << lane for lane, operands in offers.items() if operands[0] == offers[own][0])
    if words[0] == "activemask":
        return sum(1 << lane for lane in offers)
    if words[0] == "vote":
        ballot = sum((operands[0] & 1) << lane for lane, operands in offers.items())
        count = ballot.bit_count()
        return {"ballot": ballot, "all": count == len(offers), "any": count > 0, "uni": count in (0, len(offers))}[
            words[2]
        ]
    count = sum(operands[-1] & 1 for operands in offers.values())
    return count if "popc" in words else count == len(offers) if "and" in words else count > 0


class Block:
    def __init__(self, module, dynamic_bytes):
        self.module = module
        self.shared = Region(
            SHARED_START, memoryview(bytearray(GARBAGE * (module.shared_bytes + dynamic_bytes))), "shared"
        )

    def find(self, address):
        return self.shared if self.shared.holds(address, 1) else self.module.memory.find(address)

    def run(self, function, shape, specials, parameters):
        """Each thread runs as far as it can before the next one starts, which shows a missing barrier."""
        threads = {}
        for number, index in enumerate(_indexes(shape)):
            lane = {"%laneid": number % WARP, "%lanemask_lt": (1 << number % WARP) - 1}
            threads[number] = Thread(self, specials | _named("tid", index) | lane).run(
                function, new_parameters(parameters)
            )
        ready, waiting = dict.fromkeys(threads), {}
        while threads:
            assert ready, "the threads of a block wait for each other for ever"
            for number in sorted(ready):
                try:
                    if request := threads[number].send(ready.pop(number)):
                        waiting[number] = request
                    else:
                        ready[number] = None
                except StopIteration:
                    del threads[number]
            for number in list(waiting):
                if number in waiting:
                    ready |= self._meet(number, threads, waiting)

    @staticmethod
    def _meet(number, threads, waiting):
        """The results of an instruction, if every thread that it waits for has reached it or has exited."""
        words, operands = waiting[number]
        is_barrier = words[0] in ("bar", "barrier") and "warp" not in words
        first = 0 if is_barrier else number - number % WARP
        if is_barrier:
            group = list(threads)
        elif words[0] == "activemask":
            group = [each for each in range(first, first + WARP) if waiting.get(each) == waiting[number]]
        else:
            assert operands[-1] >> number % WARP & 1, "a thread is not in its own mask"
            group = [first + lane for lane in range(WARP) if operands[-1] >> lane & 1 and first + lane in threads]
        if any(each not in waiting or waiting[each][0] != words for each in group):
            return {}
        # An aligned barrier must be the very same instruction in all of them.
        assert not is_barrier or all(waiting[each][0] is words for each in group), "threads are at different barriers"
        offers = {each - first: waiting.pop(each)[1] for each in group}
        return {each: int(_result(words, each - first, offers)) if "sync" != words[-1] else 0 for each in group}
