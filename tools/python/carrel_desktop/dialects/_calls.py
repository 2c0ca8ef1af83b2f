"""Reads text in Python's syntax as calls with literal arguments, and runs none of it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from .._result import Json
from ._plan import MalformedAction


class Call(NamedTuple):
    name: str
    positional: list[object]
    named: Json


def _read(statement: ast.stmt) -> Call:
    match statement:
        case ast.Expr(ast.Call(ast.Name() | ast.Attribute() as function, positional, named)):
            return Call(
                ast.unparse(function),
                [ast.literal_eval(each) for each in positional],
                {each.arg or "**": ast.literal_eval(each.value) for each in named},
            )
    raise ValueError


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.Expr(ast.Constant(str())):
            return True
        case ast.Assign([ast.Attribute(ast.Name("pyautogui"), "FAILSAFE" | "PAUSE")]):
            return True
    return False


def read_calls(code: str) -> Iterator[Call]:
    try:
        statements = [each for each in ast.parse(code.strip()).body if not _does_nothing(each)]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise MalformedAction(f"The action cannot be parsed: {error}.") from None
    if not statements:
        raise MalformedAction("The text has no action.")
    for statement in statements:
        try:
            yield _read(statement)
        except (ValueError, TypeError, RecursionError):
            raise MalformedAction(
                f"Line {statement.lineno} is not a call with literal arguments. "
                "Variables, loops and expressions are not run."
            ) from None
