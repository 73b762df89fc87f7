"""Lists what Python programs can reach from a package's `__all__`.

A class that is not exported is named by the attribute or method that gives it, as in
`Evidence.turn.prior_calls`. So the class may be renamed or moved, and its attributes may not.
"""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from importlib import import_module
from typing import Any, ForwardRef, Literal, get_args, get_origin

_PROTOCOLS = {f"__{name}__" for name in ("iter", "aiter", "enter", "exit", "aenter", "aexit")}


def exports(packages: Sequence[str], every_path: bool) -> Iterator[str]:
    modules = [import_module(package) for package in packages]
    values = {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}
    listed = set() if every_path else {value for value in values.values() if _is_ours(value)}
    for path, value in values.items():
        if not _is_ours(value):
            yield from _member(path, value, listed)
            continue
        if not issubclass(value, Enum):
            yield path + _signature(value)
        yield from _members(path, value, listed)


def _members(path: str, kind: type, listed: set[type]) -> Iterator[str]:
    """`listed` holds the classes not to enter: those listed elsewhere, and those on this path."""
    listed = listed | {kind}
    members: dict[str, Any] = dict.fromkeys(getattr(kind, "__members__", ()))
    held: dict[str, list[type]] = {}
    for base in filter(_is_ours, reversed(kind.__mro__)):
        attributes = _set_on_self(base) | inspect.get_annotations(base)
        held |= {name: list(_classes(hint, base.__module__)) for name, hint in attributes.items()}
        members |= {name: v for name, v in vars(base).items() if name not in attributes}
    for name, classes in held.items():
        if not name.startswith("_"):
            yield f"{path}.{name}"
            yield from _reached(f"{path}.{name}", classes, listed)
    for name, member in members.items():
        if name not in held and (not name.startswith("_") or name in _PROTOCOLS):
            yield from _member(f"{path}.{name}", member, listed)


def _member(path: str, member: Any, listed: set[type]) -> Iterator[str]:
    """A function, a method, a property or a constant."""
    member = getattr(member, "__func__", member)
    yield path + (_signature(member) if inspect.isfunction(member) else "")
    getter = getattr(member, "fget", None) or getattr(member, "func", member)
    if inspect.isfunction(getter):
        returned = _classes(getter.__annotations__.get("return"), getter.__module__)
        yield from _reached(path, list(returned), listed)


def _reached(path: str, classes: list[type], listed: set[type]) -> Iterator[str]:
    entered = [kind for kind in classes if kind not in listed]
    yield from dict.fromkeys(line for kind in entered for line in _members(path, kind, listed))


def _set_on_self(kind: type) -> dict[str, str | None]:
    """Each `self.name = …` in the class's source, with its annotation if it has one."""
    found: dict[str, str | None] = {}
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kind)))):
        match node:
            case ast.AnnAssign(ast.Attribute(ast.Name("self"), name), annotation):
                found[name] = ast.unparse(annotation)
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                found.setdefault(name, None)
    return found


def _classes(hint: object, module: str) -> Iterator[type]:
    """Our classes in an annotation, such as `Tool` in `tuple[Tool, ...] | None`."""
    if isinstance(hint, ForwardRef):
        hint = hint.__forward_arg__
    if isinstance(hint, str):
        with suppress(NameError):  # The name is imported only for the type checker.
            yield from _classes(eval(hint, vars(sys.modules[module])), module)
    elif _is_ours(hint):
        yield hint
    elif get_origin(hint) not in (Literal, Callable):
        for argument in get_args(hint):
            yield from _classes(argument, module)


def _is_ours(value: Any) -> bool:
    """A class of this package. The generated ones are held by their protos."""
    module = value.__module__ if inspect.isclass(value) else ""
    return module.startswith("trueloom.") and "_pb2" not in module


def _signature(function: Any) -> str:
    """Names, order and which are optional. Annotations print differently in each Python.

    A parameter that starts with an underscore is private.
    """
    parameters = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in inspect.signature(function).parameters.values()
        if p.name not in ("self", "cls") and (p.name[0] != "_" or p.kind is p.VAR_POSITIONAL)
    ]
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=…")
