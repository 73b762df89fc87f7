"""Loads the whole package, so that every settings class and metric can be found."""

import pkgutil
from importlib import import_module
from types import ModuleType

import trueloom


def all_modules() -> list[ModuleType]:
    found = pkgutil.walk_packages(trueloom.__path__, "trueloom.")
    return [import_module(each.name) for each in found if not each.name.endswith("__main__")]
