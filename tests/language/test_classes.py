import copy
import pickle
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from agreement import agree, live_objects

import jitney
from jitney import deferred_type, float32, float64, int32, int64, njit, optional, types
from jitney.experimental import jitclass, structref
from jitney.extending import overload_method


@jitclass([("count", int32), ("values", float32[:]), ("__hidden", optional(float64))])
class Bag:
    """Holds values."""

    LIMIT = 100
    label: str

    def __init__(self, count, label="bag"):
        self.count = count
        self.values = np.zeros(count, np.float32)
        self.label = label

    @property
    def size(self):
        return self.values.size

    @size.setter
    def size(self, size):
        self.values = np.ones(size, np.float32)

    def add(self, amount):
        for i in range(self.size):
            self.values[i] += min(amount, self.LIMIT)
        self.__hidden = amount
        return self

    def last_added(self):
        return self.__hidden

    @staticmethod
    def total(a, b):
        return a + b

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return self.values[index]

    def __setitem__(self, index, value):
        self.values[index] = value

    def __iter__(self):
        yield from self.values

    def __call__(self, x):
        return x * self.count


@jitclass
class Money:
    cents: int

    def __init__(self, cents):
        self.cents = cents

    def __add__(self, other):
        return Money(self.cents + other.cents) if isinstance(other, Money) else NotImplemented

    def __radd__(self, other):
        return Money(self.cents + other)

    def __imul__(self, by):
        self.cents *= by
        return self

    def __neg__(self):
        return Money(-self.cents)

    def __eq__(self, other):
        return self.cents == other.cents

    def __lt__(self, other):
        return self.cents < other.cents

    def __bool__(self):
        return self.cents != 0

    def __float__(self):
        return self.cents / 100


node_type = deferred_type()


@jitclass({"value": int64, "next": optional(node_type)})
class Node:
    def __init__(self, value, next):
        self.value = value
        self.next = next


node_type.define(Node.class_type.instance_type)


@jitclass
class Tree:
    key: int
    left: "Tree | None"
    right: "Tree | None"

    def __init__(self, key):
        self.key = key
        self.left = self.right = None

    def insert(self, key):
        child = self.left if key < self.key else self.right
        if child is not None:
            child.insert(key)
        elif key < self.key:
            self.left = Tree(key)
        else:
            self.right = Tree(key)

    def walk(self):
        if self.left is not None:
            yield from self.left.walk()
        yield self.key
        if self.right is not None:
            yield from self.right.walk()


@jitclass
class Countdown:
    left: int

    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left == 0:
            raise StopIteration
        self.left -= 1
        return self.left


def use_bag():
    bag = Bag(3)
    before = bag.last_added()
    bag.add(2.0).add(500.0)[1] = 7
    seen = bag.values, len(bag), bag[1], sum(bag), bag(2), 7 in bag
    bag.size = 2
    return seen, bag.values, before, bag.last_added(), bag.label, Bag.total(1, 2), bag.total(2, 3), bag == bag


def use_money():
    a = b = 1 + Money(4) + -Money(2)
    a *= 3
    return b.cents, a is b, a == Money(9), a != Money(9), a > Money(1), bool(Money(0)), float(a), isinstance(a, Bag)


def use_tree():
    tree = Tree(5)
    for key in (3, 8, 1, 4, 9):
        tree.insert(key)
    return list(tree.walk())


def use_iterator():
    items = Countdown(4)
    return next(items), [i * j for i, j in zip(items, range(1, 9))], next(items, -1)  # noqa: B905


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (use_bag, (([102, 7, 102], 3, 7, 211, 6, True), [1, 1], None, 500, "bag", 3, 5, True)),
        (use_money, (9, True, True, False, True, False, 0.09, False)),
        (use_tree, [1, 3, 4, 5, 8, 9]),
        (use_iterator, (3, [2, 2, 0], -1)),
    ],
)
def test_from_python_and_from_compiled_code(function, expected):
    for each in (function, njit(function)):
        np.testing.assert_equal(each(), expected)
        before = live_objects()
        each()
        assert live_objects() <= before


def test_instances_are_shared_with_python():
    bag, values = Bag(1), np.zeros(2, np.float32)
    bag.values = values
    assert njit(lambda bag: bag.add(1.0))(bag) is bag and bag.values is values and values.tolist() == [1, 1]
    assert jitney.typeof(bag) == Bag.class_type.instance_type and Bag.__doc__ == "Holds values."
    assert njit(int32(Bag.class_type.instance_type))(lambda bag: bag.count)(bag) == 1


def test_loops_see_the_fields_as_they_change():
    @njit
    def f(bag, other, maybe, n):
        total = 0.0
        for i in range(n):
            total += bag.values[0] + bag.count
            other.values = np.full(1, i, np.float32)
        for _ in range(n):
            total += bag.count + (0 if maybe is None else maybe.next.value)
            other.count += 1
        node = maybe if n > 5 else None
        for _ in range(n):
            total += 0 if node is None else node.value
        return total

    for maybe in (None, Node(1, Node(2, None))):
        for shared in (True, False):
            results = []
            for each in (f, f.py_func):
                bag = Bag(1)
                results.append(each(bag, bag if shared else Bag(1), maybe, 4))
            assert results[0] == results[1]


def test_a_long_chain_is_freed():
    @njit
    def chain(n):
        head = None
        for i in range(n):
            head = Node(i, head)
        return head

    before = live_objects()
    head = chain(300_000)
    assert head.next.next.value == 299_997
    del head
    assert live_objects() == before


def test_pickling():
    bag = pickle.loads(pickle.dumps(Bag(2, "é").add(3.0)))
    assert (bag.values.tolist(), bag.label, bag.last_added()) == ([3, 3], "é", 3.0)
    ring = Node(1, None)
    ring.next = Node(2, ring)
    twin = copy.deepcopy(ring)
    assert twin.next.next is twin is not ring and twin.next.value == 2
    ring.next = twin.next = None
    load, (_, cls), _ = bag.__reduce__()
    with pytest.raises(pickle.UnpicklingError, match="format 99"):
        load(99, cls)


def test_misuse_of_a_jitclass():
    bag = Bag(1)
    for name, value in [("count", 1.5), ("count", "a"), ("values", np.zeros(2)), ("label", None)]:
        with pytest.raises(TypeError, match=f"the field '{name}' of Bag"):
            setattr(bag, name, value)
    with pytest.raises(AttributeError):
        bag.other = 1
    for read in (lambda bag: bag.values, njit(lambda bag: bag.values)):
        with pytest.raises(AttributeError, match="'Bag' object has no attribute 'values'"):
            read(Bag.__new__(Bag))
    with pytest.raises(jitney.TypingError, match="has no field or property setter 'other'"):
        njit(lambda bag: setattr(bag, "other", 1))(bag)
    with pytest.raises(TypeError, match="cannot be subclassed"):
        type("Sack", (Bag,), {})
    with pytest.raises(TypeError, match="does not say enough"):
        jitclass(type("Vague", (), {"__annotations__": {"a": np.ndarray}}))
    with pytest.raises(OverflowError):
        Money(2**62) + Money(2**62)


@structref.register
class AccountType(types.StructRef):
    def preprocess_fields(self, fields):
        return tuple((name, types.unliteral(each)) for name, each in fields)


class Account(structref.StructRefProxy):
    @property
    def balance(self):
        return balance_of(self)


@njit
def balance_of(account):
    return account.balance


structref.define_proxy(Account, AccountType, ["name", "balance"])


@overload_method(AccountType, "pay")
def _pay(self, amount):
    def pay(self, amount):
        self.balance -= amount

    return pay


def test_structref():
    account = Account("Ann", 10.0)
    blank = AccountType([("name", types.unicode_type), ("balance", float64)])

    @njit
    def f(account):
        account.pay(2.5)
        made = structref.new(blank)
        made.name, made.balance = account.name, 1
        return Account("Bob", balance=np.ones(2)), made, made.name

    other, made, name = f(account)
    assert (account.balance, other.balance.tolist(), made.balance, name) == (7.5, [1, 1], 1.0, "Ann")
    assert type(made) is Account and jitney.typeof(account) == blank


@dataclass(order=True, frozen=True, slots=True)
class Point:
    x: float
    y: float = 0.0

    def moved(self, by):
        return Point(self.x + by, y=self.y)


@dataclass
class Path:
    start: Point
    weights: np.ndarray = field(default_factory=lambda: np.ones(2), compare=False)
    name: str = field(default="path", kw_only=True)

    def __post_init__(self):
        if self.start.x < 0:
            raise ValueError("negative")

    @property
    def total(self):
        return self.weights.sum()


def test_dataclasses():
    def f(path, by):
        point = path.start
        for _ in range(3):
            point = point.moved(by)
        path.weights[0] = 5
        made = replace(Path(point), name=path.name + "!")
        return made, made.total + path.total, point == path.start, point != Point(1.0), point < path.start, made == path

    compiled = agree(f, (Path(Point(1.0)), 0.5), (Path(Point(1.0, 2.0), name="é"), 0.0), (Path(Point(1.0)), -1.0))
    path = Path(Point(1, 2))
    assert compiled(path, 1)[0].start == Point(4, 2) and path.weights[0] == 5
    assert njit(lambda path: path)(path) is path


def test_a_dataclass_field_cannot_be_assigned():
    @njit
    def rename(path):
        path.name = "other"

    with pytest.raises(jitney.TypingError, match="cannot assign to the field 'name' of the dataclass Path"):
        rename(Path(Point(1.0)))
