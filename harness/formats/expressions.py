"""Expressions in an analysis. They are a subset of Python's, which `ast` parses and nothing ever executes."""

import ast
import keyword
import math
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from itertools import pairwise

from harness.formats.layout import Packing, exact, usable_name
from harness.support import limits
from harness.support.names import quoted, suggestion
from mpc_programs.analysis import scaled, terms
from mpc_programs.analysis.scaled import Scaled
from mpc_programs.analysis.terms import CLOCK, Term, in_order, negation

_COMPARISONS: dict[type[ast.cmpop], Callable[[Scaled, Scaled], Term]] = {
    ast.Lt: lambda a, b: a.below(b),
    ast.Gt: lambda a, b: b.below(a),
    ast.LtE: lambda a, b: negation(b.below(a)),
    ast.GtE: lambda a, b: negation(a.below(b)),
    ast.Eq: lambda a, b: negation((a - b).truth),
    ast.NotEq: lambda a, b: (a - b).truth,
}
_ALLOWED = "+ - * /, comparisons, and, or, not, `a if c else b`, abs(), min(), max() and sum()"
_TOO_DEEP = f"it is nested more than {limits.EXPRESSION_DEPTH} deep; name a part of it under `derive`"
_MOST_LISTED = 20


def _key(name: str) -> str:
    """As Python's parser reads a name."""
    return unicodedata.normalize("NFKC", name)


class Scope:
    """The names of an analysis. Its methods raise ValueError with the place and the reason."""

    def __init__(self, packing: Packing) -> None:
        self.values = {name: Scaled(term) for name, term in CLOCK.items()}  # a field may take one of these names
        self.arrays: dict[str, list[Scaled]] = {}
        self._paid: set[Term] = set()
        self._operations = 0
        for layout in (packing.message, packing.secrets):
            for field in layout.fields:  # a float is converted whether or not it is used
                self.spend(0, [layout.read(field)[1]])
            self.values |= {_key(name): value for name, value in layout.values.items()}
            for name, count in layout.arrays.items():
                self.arrays[_key(name)] = [self.values.pop(f"{_key(name)}[{n}]") for n in range(count)]
                self.values.pop(_key(name), None)

    def define(self, name: str, text: str) -> None:
        if (key := _key(usable_name(name))) in self.values or key in self.arrays:
            raise ValueError("that name is taken")
        if not key.isidentifier() or keyword.iskeyword(key):
            raise ValueError("that would be read as a number or a word of the language; choose another name")
        self.values[key] = self.value(text)

    def value(self, text: str) -> Scaled:
        if (key := _key(text.strip())) in self.values:  # a field may be called `1st` or `in`
            return self.values[key]
        return _Parser(self, text).value()

    def spend(self, operations: int, used: Iterable[Term] = ()) -> None:
        """Counts work for each record: so many operations on bits, and those of any terms that are new."""
        new = in_order(used, self._paid)
        self._paid.update(new)
        self._operations += operations + sum(term.operations for term in new)
        if self._operations > limits.ANALYSIS_OPERATIONS:
            raise ValueError(f"the analysis takes more than {limits.ANALYSIS_OPERATIONS:,} bit operations a record")

    def unknown(self, name: str) -> str:
        names = [*self.values, *(f"{array}[0..{len(entries) - 1}]" for array, entries in self.arrays.items())]
        names.sort(key=CLOCK.__contains__)
        listed = ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
        return f"unknown name {quoted(name)}{suggestion(name, [*self.values, *self.arrays])}; there are {listed}"


class _Parser:
    def __init__(self, scope: Scope, text: str) -> None:
        if len(text) > limits.EXPRESSION_CHARACTERS:
            raise ValueError(f"an expression has at most {limits.EXPRESSION_CHARACTERS} characters")
        self._scope, self._text = scope, " ".join(text.split())

    def value(self) -> Scaled:
        if "#" in self._text:
            raise ValueError(f"at character {self._text.index('#') + 1}: put a comment outside the expression")
        try:
            with warnings.catch_warnings(action="error"):
                tree = ast.parse(self._text, mode="eval")
        except SyntaxError as error:
            if "too many nested" in error.msg:
                raise ValueError(_TOO_DEEP) from None
            place = f"character {error.offset}" if error.offset else "its end"
            raise ValueError(f"at {place}: {error.msg}; an expression has {_ALLOWED}") from None
        except (RecursionError, MemoryError):
            raise ValueError(_TOO_DEEP) from None
        return self._value(tree.body, 1)

    def _error(self, node: ast.expr, reason: str) -> ValueError:
        return ValueError(f"at character {len(self._text.encode()[: node.col_offset].decode()) + 1}: {reason}")

    def _written(self, node: ast.expr) -> str:
        return self._text.encode()[node.col_offset : node.end_col_offset].decode()

    def _value(self, node: ast.expr, depth: int) -> Scaled:
        if depth > limits.EXPRESSION_DEPTH:
            raise self._error(node, _TOO_DEEP)
        value = self._evaluated(node, lambda inner: self._value(inner, depth + 1))
        step = value.step
        if max(value.term.bits + step.numerator.bit_length(), step.denominator.bit_length()) > limits.EXPRESSION_BITS:
            raise self._error(node, f"this can need more than {limits.EXPRESSION_BITS} bits; `clamp` narrows a field")
        self._scope.spend(8 * (1 + len(value.term.operands)), [value.term])
        return value

    def _evaluated(self, node: ast.expr, of: Callable[[ast.expr], Scaled]) -> Scaled:
        match node:
            case ast.Constant(bool(truth)):
                return Scaled(terms.constant(int(truth)))
            case ast.Constant(int() | float() as number):
                try:
                    return Scaled.of(exact(number if isinstance(number, int) else self._written(node)))
                except ValueError as error:
                    raise self._error(node, str(error)) from None
            case ast.Name() | ast.Subscript(ast.Name()):
                return self._named(node, of)
            case ast.UnaryOp(ast.Not(), operand):
                return Scaled(negation(of(operand).truth))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return -of(operand) if isinstance(sign, ast.USub) else of(operand)
            case ast.BinOp(_, ast.Add() | ast.Sub(), _):
                summands = []
                while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):  # a long sum is not deep
                    summands.append((isinstance(node.op, ast.Sub), node.right))
                    node = node.left
                return scaled.total([of(node), *(-of(each) if minus else of(each) for minus, each in summands[::-1])])
            case ast.BinOp(left, ast.Mult(), right):
                return of(left) * of(right)
            case ast.BinOp(left, ast.Div(), right):
                dividend = of(left)
                if not (divisor := of(right).constant):
                    raise self._error(right, "a divisor must be a constant other than zero")
                return dividend.times(1 / divisor)
            case ast.Compare(left, operators, rights) if all(type(each) in _COMPARISONS for each in operators):
                holds = terms.ONE
                for operator, (a, b) in zip(operators, pairwise(map(of, [left, *rights])), strict=True):
                    holds = terms.both(holds, _COMPARISONS[type(operator)](a, b))
                return Scaled(holds)
            case ast.BoolOp(operator, operands):
                *earlier, value = map(of, operands)
                for each in reversed(earlier):
                    chosen = (each, value) if isinstance(operator, ast.Or) else (value, Scaled(terms.ZERO))
                    value = scaled.choice(each.truth, *chosen)
                return value
            case ast.IfExp(condition, a, b):
                return scaled.choice(of(condition).truth, of(a), of(b))
            case ast.Call(ast.Name("abs"), [argument], []):
                return abs(of(argument))
            case ast.Call(ast.Name("min" | "max" | "sum" as function), [_, *_] as arguments, []):
                values = [value for each in arguments for value in self._entries(each) or [of(each)]]
                if len(values) == 1 and not self._entries(arguments[0]):
                    raise self._error(node, f"here {function}() takes an array or several values of one record")
                if function == "sum":
                    return scaled.total(values)
                return scaled.extreme(min if function == "min" else max, values)
        raise self._error(node, f"{quoted(self._written(node))} is not allowed; an expression has {_ALLOWED}")

    def _entries(self, node: ast.expr) -> list[Scaled]:
        entries = self._scope.arrays.get(node.id, []) if isinstance(node, ast.Name) else []
        self._scope.spend(32 * len(entries))
        return entries

    def _named(self, node: ast.Name | ast.Subscript, of: Callable[[ast.expr], Scaled]) -> Scaled:
        named = node.value if isinstance(node, ast.Subscript) else node
        assert isinstance(named, ast.Name)
        if entries := self._scope.arrays.get(name := named.id):
            index = of(node.slice).constant if isinstance(node, ast.Subscript) else None
            if index is None or index.denominator > 1 or not -len(entries) <= index < len(entries):
                raise self._error(node, f"{name} is an array; write {name}[0] to {name}[{len(entries) - 1}]")
            return entries[math.floor(index)]
        if name not in self._scope.values:
            raise self._error(node, self._scope.unknown(name))
        if isinstance(node, ast.Subscript):
            raise self._error(node, f"{name} is not an array")
        return self._scope.values[name]
