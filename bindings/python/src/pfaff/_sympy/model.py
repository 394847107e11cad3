"""The statements of a model, from SymPy's expressions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import sympy  # type: ignore[import-untyped]
from sympy.core.function import AppliedUndef  # type: ignore[import-untyped]

from .._errors import ArgumentError
from .formulas import Binding, Motion, Node, Writer
from .mechanics import Mechanics, scalar
from .names import Names, checked
from .reader import Reader, is_variable

RELATIONS = {sympy.Eq: "=", sympy.Ge: ">=", sympy.Gt: ">=", sympy.Le: "<=", sympy.Lt: "<="}
VECTORS = (sympy.MatrixBase, list, tuple)


def name_of(symbol: Any) -> str:
    if not is_variable(symbol):
        raise TypeError(f"parameters and inputs are given by their SymPy symbols, and {symbol!r} is none")
    return str(symbol.name)


class Model:
    def __init__(
        self,
        coordinates: Sequence[Any],
        parameters: Mapping[Any, Any],
        inputs: Mapping[Any, Any],
        outputs: Mapping[str, Any],
    ) -> None:
        self.reader = Reader(coordinates[0].args[0])
        self.graph = self.reader.graph
        self.statements: list[Node] = []
        self.outputs = {checked(name, "an output"): value for name, value in outputs.items()}
        symbols = [*coordinates, *parameters, *inputs]
        self.names = Names()
        self.name = dict(zip(symbols, self.names.give([name_of(symbol) for symbol in symbols])))
        self.names.taken.update(self.outputs)
        self.define(self.reader.time, "t", Motion.TIME)
        for q in coordinates:
            self.define(q, self.name[q], Motion.POSITION)
        self.state("coord " + ", ".join(self.name[q] for q in coordinates))
        self.add_values(parameters, inputs)

    def define(self, symbol: Any, name: str, motion: Motion) -> None:
        if symbol in self.reader.variables:
            raise ArgumentError(f"{symbol} stands twice among the time, coordinates, parameters and inputs")
        self.reader.variables[symbol] = self.graph.add(name, [], Binding.ATOM, motion)

    def state(self, template: str, *operands: int) -> None:
        self.statements.append(Node(template, operands, Binding.CONDITION, Motion.NONE))

    def read(self, value: Any, role: str) -> int:
        return self.reader.read(scalar(value, role))

    def read_rows(self, value: Any, role: str) -> int:
        if not isinstance(value, VECTORS):
            return self.read(value, role)
        rows = [self.read(row, "each row of " + role) for row in value]
        if not rows:
            raise ArgumentError(f"{role} has no rows")
        return self.graph.add("[" + ", ".join(f"{{{i}}}" for i in range(len(rows))) + "]", rows, Binding.ATOM)

    def add_values(self, parameters: Mapping[Any, Any], inputs: Mapping[Any, Any]) -> None:
        given = [*parameters.items(), *inputs.items()]
        values = {symbol: scalar(value, f"the value of {symbol}") for symbol, value in given}
        both = [symbol for symbol in inputs if symbol in parameters]
        if both:
            raise ArgumentError(f"{both[0]} is both a parameter and an input")
        for symbol in in_order(values):
            value = self.reader.read(values[symbol])
            motion = self.graph.nodes[value].motion
            varies = isinstance(symbol, AppliedUndef) and symbol not in inputs
            if motion > (Motion.TIME if varies else Motion.NONE):
                what = "the motion" if motion > Motion.TIME else "time"
                raise ArgumentError(
                    f"the value of {symbol} depends on {what}; write it into the expressions instead"
                )
            word = "input" if symbol in inputs else "let" if motion else "param"
            self.define(symbol, self.name[symbol], Motion.TIME if word == "input" else motion)
            self.state(f"{word} {self.name[symbol]} = {{0}}", value)

    def add_mechanics(self, mechanics: Mechanics) -> None:
        self.state("lagrangian {0}", self.reader.read(mechanics.lagrangian))
        for force in mechanics.forces:
            size, on = self.reader.read(force.size), self.reader.read(force.on)
            # A point that no coordinate's velocity moves takes no virtual work, wherever it is carried.
            if not force.is_on_velocity or self.graph.nodes[on].motion == Motion.VELOCITY:
                self.state("force {0} on {1}", size, on)
        for name, constraint in mechanics.constraints.items():
            self.add_constraint(name, constraint)

    def add_constraint(self, name: str, constraint: Any) -> None:
        role = f"the constraint '{name}'"
        if isinstance(constraint, (bool, sympy.logic.boolalg.BooleanAtom)):
            raise TypeError(f"{role} is just {constraint}; write an equation as Eq(a, b), not a == b")
        relation = RELATIONS.get(type(constraint))
        sides = constraint.args if relation else (constraint, 0)
        self.state(
            f"constraint {name}: {{0}} {relation or '='} {{1}}", *(self.read_rows(s, role) for s in sides)
        )

    def add_initial(self, word: str, values: Mapping[Any, Any]) -> None:
        for left, right in values.items():
            sides = self.read(left, f"each key of {word}"), self.read(right, f"the {word} of {left}")
            self.state(word + " {0} = {1}", *sides)

    def add_outputs(self) -> None:
        for name, value in self.outputs.items():
            self.state(f"output {name} = {{0}}", self.read_rows(value, f"the output '{name}'"))

    def text(self) -> str:
        if self.reader.unknown:
            raise ArgumentError(self.describe_unknown())
        return "".join(line + "\n" for line in Writer(self.graph, self.statements, self.names).lines())

    def describe_unknown(self) -> str:
        unknown = sorted(map(str, self.reader.unknown))
        message = f"no value for {', '.join(unknown)}: give each in parameters or inputs"
        if any(isinstance(symbol, AppliedUndef) for symbol in self.reader.unknown):
            message += ", or list it among the coordinates"
        twins = sorted(set(unknown) & set(map(str, self.reader.variables)))
        if twins:
            message += f". There is another {twins[0]}, but SymPy tells symbols apart by their assumptions too"
        return message


def in_order(values: Mapping[Any, Any]) -> list[Any]:
    """The symbols, each after those that its value uses."""
    place = {symbol: i for i, symbol in enumerate(values)}
    sorter: TopologicalSorter[Any] = TopologicalSorter(dict.fromkeys(values, ()))
    for symbol, value in values.items():
        used = value.atoms(sympy.Symbol, sympy.Indexed, AppliedUndef) & place.keys()
        sorter.add(symbol, *sorted(used, key=place.__getitem__))
    try:
        return list(sorter.static_order())
    except CycleError as error:
        raise ArgumentError(f"the value of {error.args[1][0]} depends on itself") from None
