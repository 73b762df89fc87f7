"""Tells which lines of a released surface a program can no longer rely on."""

import ast
from collections.abc import Iterable, Iterator
from itertools import takewhile

from scripts.surface import RELEASES
from scripts.surface.listing import surface


def broken_since_release() -> list[str]:
    current = surface(every_path=True).splitlines()
    return [
        f"{baseline.parent.name}: {line}"
        for baseline in sorted(RELEASES.glob("*/surface.txt"))
        for line in broken(baseline.read_text("utf-8").splitlines(), current)
    ]


def broken(released: Iterable[str], current: Iterable[str]) -> list[str]:
    """A flag may gain another spelling, and a signature optional parameters. The rest is exact."""
    signatures = {name: signature for line in current for name, signature in _promises(line)}
    return [
        line
        for line in released
        if not all(
            name in signatures and _accepts(signatures[name], signature)
            for name, signature in _promises(line)
        )
    ]


def _promises(line: str) -> Iterator[tuple[str, str]]:
    """The names on a line, each with its signature if it has one."""
    if line.startswith("command ") and " -" in line:
        words = line.split()
        command = list(takewhile(lambda word: not word.startswith("-"), words))
        yield from ((" ".join([*command, flag]), "") for flag in words[len(command) :])
    else:
        name, bracket, rest = line.partition("(")
        yield name, bracket + rest


def _accepts(signature: str, released: str) -> bool:
    """Whether every call that fitted the released signature fits this one."""
    if not (signature and released):
        return signature == released
    new, old = _parameters(signature), _parameters(released)
    positions = _names(old.posonlyargs, old.args)
    return (
        _names(new.posonlyargs, new.args)[: len(positions)] == positions
        and set(_names(new.args, new.kwonlyargs)) >= set(_names(old.args, old.kwonlyargs))
        and _required(new) <= _required(old)
        and bool(new.vararg) >= bool(old.vararg)
        and bool(new.kwarg) >= bool(old.kwarg)
    )


def _parameters(signature: str) -> ast.arguments:
    function = ast.parse(f"def function{signature.replace('…', '...')}: ...").body[0]
    assert isinstance(function, ast.FunctionDef)
    return function.args


def _names(*groups: list[ast.arg]) -> list[str]:
    return [parameter.arg for group in groups for parameter in group]


def _required(parameters: ast.arguments) -> set[str]:
    positional = _names(parameters.posonlyargs, parameters.args)
    keywords = zip(_names(parameters.kwonlyargs), parameters.kw_defaults, strict=True)
    return {
        *positional[: len(positional) - len(parameters.defaults)],
        *(name for name, default in keywords if default is None),
    }
