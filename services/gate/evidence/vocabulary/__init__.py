"""The words that the evidence model knows, kept as data files beside this module."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def table(name: str) -> dict[str, Any]:
    """The contents of one data file."""
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@cache
def word_class(name: str) -> frozenset[str]:
    """A class of function words, such as the prepositions."""
    return word_set(table("grammar")["classes"][name])


def inverted(groups: dict[str, str]) -> dict[str, frozenset[str]]:
    """For each word, the names of the groups that list it."""
    index: dict[str, frozenset[str]] = {}
    for name, words in groups.items():
        for word in words.split():
            index[word] = index.get(word, frozenset()) | {name}
    return index
