"""Streams that run as late as CUDA allows, so that a missing wait gives a wrong answer."""

import time


class Task:
    def __init__(self, work, earlier):
        self.work, self.earlier = work, [each for each in earlier if each]
        self.ended_at = None

    def finish(self):
        stack = [self]
        while stack:
            task = stack[-1]
            if task.earlier:
                stack.append(task.earlier.pop())
            elif stack.pop().ended_at is None:
                task.ended_at = time.perf_counter()
                work, task.work = task.work, None
                work()


class Queue:
    def __init__(self, context, is_blocking):
        self.context, self.is_blocking, self.last = context, is_blocking, None
        context.queues.append(self)

    def add(self, work=lambda: None, after=None):
        """The legacy default stream and the blocking ones wait for each other."""
        legacy = self.context.queues[0]
        others = (
            [each for each in self.context.queues if each.is_blocking]
            if self is legacy
            else [legacy] * self.is_blocking
        )
        self.last = Task(work, [self.last, after, *(each.last for each in others)])
        return self.last


class Context:
    def __init__(self, device):
        self.device, self.queues, self.bytes_used = device, [], 0
        self.legacy, self.per_thread = Queue(self, True), Queue(self, True)

    def finish(self):
        for queue in self.queues:
            if queue.last:
                queue.last.finish()
        self.queues[2:] = [queue for queue in self.queues[2:] if not getattr(queue, "is_destroyed", False)]
