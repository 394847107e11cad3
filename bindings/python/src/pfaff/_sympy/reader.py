"""Reads SymPy's expressions into a graph. Every quantity is taken to be real."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import sympy  # type: ignore[import-untyped]
from sympy.core.function import AppliedUndef  # type: ignore[import-untyped]

from .._errors import ArgumentError
from .formulas import Binding, Graph

SHARED = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sign")
CALLS = {getattr(sympy, name): name + "({0})" for name in SHARED} | {
    sympy.Abs: "abs({0})",
    sympy.atan2: "atan2({0}, {1})",
    sympy.acot: "atan(1/{0:P})",
    sympy.asec: "acos(1/{0:P})",
    sympy.acsc: "asin(1/{0:P})",
    sympy.sec: "(1/cos({0}))",
    sympy.csc: "(1/sin({0}))",
    sympy.cot: "(cos({0})/sin({0}))",
    sympy.sech: "(1/cosh({0}))",
    sympy.csch: "(1/sinh({0}))",
    sympy.coth: "(1/tanh({0}))",
    # Each side has the form that does not cancel there.
    sympy.asinh: "if({0} < 0, -log(sqrt({0:A}^2 + 1) - {0:T}), log(sqrt({0:A}^2 + 1) + {0:T}))",
    sympy.acosh: "log({0:S} + sqrt(({0:S} - 1)*({0:S} + 1)))",
    sympy.atanh: "(log((1 + {0:T})/(1 - {0:T}))/2)",
    sympy.acoth: "(log(({0:S} + 1)/({0:S} - 1))/2)",
    sympy.asech: "log((1 + sqrt((1 - {0:T})*(1 + {0:T})))/{0:P})",
    sympy.acsch: "(sign({0})*log((1 + sqrt({0:A}^2 + 1))/abs({0})))",
    # The series keeps the derivatives right near 0.
    sympy.sinc: "if(abs({0}) < 0.1, 1 - {0:A}^2/6 + {0:A}^4/120 - {0:A}^6/5040 + {0:A}^8/362880"
    " - {0:A}^10/39916800, sin({0})/{0:P})",
    sympy.Heaviside: "if({0} > 0, 1, if({0} < 0, 0, {1}))",
}
CONDITIONS = {
    sympy.Lt: "{0} < {1}",
    sympy.Le: "{0} <= {1}",
    sympy.Gt: "{0} > {1}",
    sympy.Ge: "{0} >= {1}",
    sympy.Eq: "{0} == {1}",
    sympy.Ne: "{0} != {1}",
    sympy.Not: "not {0:S}",
    sympy.ITE: "{0:S} and {1:S} or not {0:S} and {2:S}",
    type(sympy.true): "0 < 1",
    type(sympy.false): "1 < 0",
}
PAIRWISE = {
    sympy.Min: ("min({0}, {1})", Binding.ATOM),
    sympy.Max: ("max({0}, {1})", Binding.ATOM),
    sympy.And: ("{0:S} and {1:S}", Binding.CONDITION),
    sympy.Or: ("{0:S} or {1:S}", Binding.CONDITION),
}
# SymPy brings in re, im and conjugate when it differentiates Abs of what it does not know to be real.
TRANSPARENT = (sympy.re, sympy.conjugate, sympy.UnevaluatedExpr)
UNEVALUATED = (sympy.Derivative, sympy.Subs, sympy.Sum, sympy.Product, sympy.Integral)
COMPOUND = {sympy.Add, sympy.Mul, sympy.Pow, sympy.im, *CALLS, *CONDITIONS, *PAIRWISE, *TRANSPARENT}


def is_variable(expression: Any) -> bool:
    return isinstance(expression, (sympy.Symbol, sympy.Indexed, AppliedUndef))


def refusal(expression: Any, reason: str = "the model language has nothing like it") -> ArgumentError:
    text = str(expression)
    shown = text if len(text) < 80 else type(expression).__name__ + "(...)"
    return ArgumentError(f"cannot translate {shown}: {reason}")


class Reader:
    """`variables` says what each symbol stands for. Those that it lacks are gathered in `unknown`."""

    def __init__(self, time: Any) -> None:
        self.time = time
        self.graph = Graph()
        self.variables: dict[Any, int] = {}
        self.unknown: dict[Any, None] = {}
        # By identity, since SymPy compares by recursion. The expression is kept so that its id stays its own.
        self.seen: dict[int, tuple[Any, int]] = {}

    def read(self, root: Any) -> int:
        waiting: list[tuple[Any, Sequence[Any] | None]] = [(root, None)]
        while waiting:
            expression, parts = waiting.pop()
            if id(expression) in self.seen:
                continue
            if parts is None:
                parts = self.parts_of(expression)
                waiting += [(expression, parts), *((part, None) for part in reversed(parts))]
            else:
                operands = [self.seen[id(part)][1] for part in parts]
                self.seen[id(expression)] = expression, self.combine(expression, operands)
        return self.seen[id(root)][1]

    def is_rate(self, expression: Any) -> bool:
        return isinstance(expression, sympy.Derivative) and all(
            variable == self.time and count.is_Integer for variable, count in expression.variable_count
        )

    def parts_of(self, expression: Any) -> Sequence[Any]:
        if type(expression) in COMPOUND:
            return list(expression.args)
        if is_variable(expression) or isinstance(expression, (sympy.Number, sympy.NumberSymbol)):
            return []
        if self.is_rate(expression):
            return [expression.expr]
        if isinstance(expression, sympy.Piecewise):
            if expression.args[-1].cond is not sympy.true:
                raise refusal(expression, "it needs a last piece (value, True)")
            return [part for piece in expression.args for part in piece.args][:-1]
        if isinstance(expression, UNEVALUATED):
            done = expression.doit()
            if done == expression:
                raise refusal(expression, "SymPy cannot evaluate it")
            return [done]
        raise refusal(expression)

    def combine(self, expression: Any, operands: list[int]) -> int:
        graph, kind = self.graph, type(expression)
        if kind in CALLS:
            return graph.add(CALLS[kind], operands, Binding.ATOM)
        if kind in CONDITIONS:
            return graph.add(CONDITIONS[kind], operands, Binding.CONDITION)
        if not operands:
            return self.variable(expression) if is_variable(expression) else self.number(expression)
        if kind is sympy.Add:
            return graph.sum(operands)
        if kind is sympy.Mul:
            return graph.product(operands)
        if kind is sympy.Pow:
            return graph.power(*operands)
        if kind is sympy.im:
            return self.number(sympy.S.Zero)
        return self.fold(expression, operands)

    def fold(self, expression: Any, operands: list[int]) -> int:
        """What takes any number of operands, built from the last backwards."""
        result = operands.pop()
        for _ in range(expression.derivative_count if self.is_rate(expression) else 0):
            result = self.graph.rate(result)
        while operands:
            last = operands.pop()
            if isinstance(expression, sympy.Piecewise):
                result = self.graph.add("if({0}, {1}, {2})", [last, operands.pop(), result], Binding.ATOM)
            else:
                template, binding = PAIRWISE[type(expression)]
                result = self.graph.add(template, [last, result], binding)
        return result

    def variable(self, symbol: Any) -> int:
        if symbol in self.variables:
            return self.variables[symbol]
        self.unknown[symbol] = None
        return self.graph.add("?", [], Binding.ATOM)

    def number(self, number: Any) -> int:
        value = float(number)
        if not math.isfinite(value):
            raise refusal(number, "it is not a finite number")
        if number.is_Rational and max(abs(number.p), number.q) <= 2**53:
            text = str(abs(number))
        else:
            text = "pi" if number is sympy.pi else repr(abs(value))  # which reads back to the same bits
        size = self.graph.add(text, [], Binding.TERM if "/" in text else Binding.ATOM)
        return self.graph.negative(size) if value < 0 else size
