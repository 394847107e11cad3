"""Formulas as a graph that holds each once, and their text. Nothing here recurses, so any depth will do."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from .names import Names

# A longer formula gets a name, which also keeps brackets far from the parser's limit.
LONGEST = 80


class Binding(IntEnum):
    """How tightly a formula holds together. A slot "{0:S}" asks for SUM or tighter, by the first letter."""

    CONDITION = 0
    SUM = 1
    TERM = 2
    POWER = 3
    ATOM = 4


class Motion(IntEnum):
    """The most that a formula depends on."""

    NONE = 0
    TIME = 1
    POSITION = 2
    VELOCITY = 3


class Node(NamedTuple):
    template: str
    operands: tuple[int, ...]
    binding: Binding
    motion: Motion


SLOT = re.compile(r"\{(\d+)(?::(\w))?\}")
NEEDS = {binding.name[0]: binding for binding in Binding}
NEGATIVE, RECIPROCAL, RATE = "-{0:T}", "1/{0:P}", "{0:A}'"


class Graph:
    """Formulas by number. Operands come before what uses them."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.numbers: dict[Node, int] = {}

    def add(
        self, template: str, operands: Sequence[int], binding: Binding, motion: Motion = Motion.NONE
    ) -> int:
        motion = max([motion, *(self.nodes[i].motion for i in operands)])
        node = Node(template, tuple(operands), binding, motion)
        if node not in self.numbers:
            self.numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self.numbers[node]

    def unwrap(self, number: int, template: str) -> tuple[bool, int]:
        """Whether the formula is of this form, and what is left without it."""
        node = self.nodes[number]
        return (True, node.operands[0]) if node.template == template else (False, number)

    def negative(self, number: int) -> int:
        return self.add(NEGATIVE, [number], Binding.SUM)

    def rate(self, number: int) -> int:
        if self.nodes[number].template[0].isdigit() and not self.nodes[number].operands:
            return self.add("0", [], Binding.ATOM)  # a number takes no prime
        moves = self.nodes[number].motion >= Motion.POSITION
        return self.add(RATE, [number], Binding.ATOM, Motion.VELOCITY if moves else Motion.NONE)

    def sum(self, terms: Sequence[int]) -> int:
        rest = [self.unwrap(term, NEGATIVE) for term in terms[1:]]
        slots = "".join(f" {'-' if minus else '+'} {{{i}:T}}" for i, (minus, _) in enumerate(rest, 1))
        return self.add("{0:S}" + slots, [terms[0], *(term for _, term in rest)], Binding.SUM)

    def product(self, factors: Sequence[int]) -> int:
        signed = [self.unwrap(factor, NEGATIVE) for factor in factors]
        parts = [self.unwrap(factor, RECIPROCAL) for _, factor in signed if self.nodes[factor].template != "1"]
        parts.sort(key=lambda part: part[0])
        if not parts or parts[0][0]:
            parts.insert(0, (False, self.add("1", [], Binding.ATOM)))
        slots = "".join(f"{'/' if below else '*'}{{{i}:P}}" for i, (below, _) in enumerate(parts[1:], 1))
        size = self.add("{0:T}" + slots, [part for _, part in parts], Binding.TERM) if slots else parts[0][1]
        return self.negative(size) if sum(minus for minus, _ in signed) % 2 else size

    def power(self, base: int, exponent: int) -> int:
        below, exponent = self.unwrap(exponent, NEGATIVE)
        if self.nodes[exponent].template == "1/2":
            base = self.add("sqrt({0})", [base], Binding.ATOM)
        elif self.nodes[exponent].template != "1":
            base = self.add("{0:A}^{1:A}", [base, exponent], Binding.POWER)
        return self.add(RECIPROCAL, [base], Binding.TERM) if below else base


class Writer:
    """Writes statements, each after the `let`s that it is the first to need."""

    def __init__(self, graph: Graph, statements: Sequence[Node], names: Names) -> None:
        self.nodes, self.statements, self.names = graph.nodes, statements, names
        self.written: dict[int, tuple[str, Binding]] = {}
        used = self.unwritten(i for statement in statements for i in statement.operands)
        self.uses = Counter(
            node.operands[int(slot)]
            for node in [*statements, *(self.nodes[i] for i in used)]
            for slot, _ in SLOT.findall(node.template)
        )

    def lines(self) -> Iterator[str]:
        for statement in self.statements:
            for number in self.unwritten(statement.operands):
                node = self.nodes[number]
                text = self.fill(node)
                self.written[number] = text, node.binding
                is_shared = self.uses[number] > 1 and node.template not in (RATE, NEGATIVE)
                is_long = len(text) > LONGEST and number not in statement.operands
                if node.operands and (is_shared or is_long):
                    name = self.names.for_let()
                    self.written[number] = name, Binding.ATOM
                    yield f"let {name} = {text}"
            yield self.fill(statement)

    def unwritten(self, roots: Iterable[int]) -> list[int]:
        found, waiting = set(), list(roots)
        while waiting:
            number = waiting.pop()
            if number not in found and number not in self.written:
                found.add(number)
                waiting += self.nodes[number].operands
        return sorted(found)

    def fill(self, node: Node) -> str:
        def operand(slot: re.Match[str]) -> str:
            text, binding = self.written[node.operands[int(slot[1])]]
            return f"({text})" if binding < NEEDS[slot[2] or "C"] else text

        return SLOT.sub(operand, node.template)
