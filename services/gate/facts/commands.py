"""What a command line, a SQL statement or a program does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from trueloom.gate.facts.effects import LOOKS, UNREADABLE, Effect, effect_of_verbs
from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.actions import BY_NAME, BY_VERB, NONE, Actions
from trueloom.gate.vocabulary.words import words_in

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_DATA = table("commands")
_WORDS = {name: frozenset(words.split()) for name, words in _DATA.items() if isinstance(words, str)}
_WRITES_A_FILE = Effect(frozenset({"create", "update", "save"}))
_LONGEST = 20_000
_DEEPEST = 3


def _by_word(section: str) -> dict[str, Actions]:
    index: dict[str, Actions] = {}
    for action, words in _DATA[section].items():
        index |= {word: index.get(word, NONE) | {action} for word in words.split()}
    return index


_PROGRAMS, _STATEMENTS = _by_word("shell"), _by_word("sql")


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def shell_effects(line: str, depth: int = 0) -> list[Effect]:
    """One effect for each command that the line runs and each file that it writes, in order."""
    from tree_sitter import Parser

    root = Parser(_bash()).parse(line[:_LONGEST].encode(errors="replace")).root_node
    effects = [effect for node in _walk(root) for effect in _node_effects(node, depth)]
    unread = root.has_error or len(line) > _LONGEST or depth > _DEEPEST
    return [*effects, UNREADABLE] if unread else effects


def sql_effect(statements: str) -> Effect:
    """Read from tokens and not from a tree, so that any dialect will do."""
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        tokens = tokenize(statements[:_LONGEST])
    except TokenError:
        return UNREADABLE
    openers = (TokenType.SEMICOLON, TokenType.L_PAREN, TokenType.R_PAREN)
    keywords = {
        token.text.lower()
        for at, token in enumerate(tokens)
        if token.token_type not in (TokenType.STRING, TokenType.IDENTIFIER)
        and (at == 0 or tokens[at - 1].token_type in openers)
        and not (token.text.lower() == "replace" and at)
    }
    actions = NONE.union(*(_STATEMENTS.get(word, NONE) for word in keywords))
    return Effect(actions, opaque=not actions or "run" in actions or len(statements) > _LONGEST)


def code_effect(code: str) -> Effect:
    """A program is not parsed. It may have done whatever its words suggest."""
    verbs = [word for word in words_in(code[:_LONGEST]) if word in BY_VERB]
    return effect_of_verbs(verbs, opaque=True)


def _walk(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace").strip("'\"") if node else ""


def _node_effects(node: "Node", depth: int) -> list[Effect]:
    if node.type == "file_redirect":
        target = _text(node.child_by_field_name("destination"))
        writes = ">" in _text(node) and not (target.startswith("/dev/") or target.isdigit())
        return [_WRITES_A_FILE] if writes else []
    if node.type != "command" or depth > _DEEPEST:
        return []
    parts = (node.child_by_field_name("name"), *node.children_by_field_name("argument"))
    words = _launched([_text(part) for part in parts])
    if not words:
        return []
    if words[0] in ("bash", "sh", "zsh") and len(words) > 2 and words[1].endswith("c"):
        return shell_effects(words[2], depth + 1)
    if words[0] in _WORDS["sql_clients"]:
        return [sql_effect(max(words[1:], key=len, default=""))]
    is_inline = len(words) == 1 or words[1] in ("-c", "-e", "-")
    if words[0] in _WORDS["interpreters"] and is_inline:
        return [code_effect(_text(node.parent))]
    return [_program_effect(words)]


def _launched(words: list[str]) -> list[str]:
    """The program and its arguments, without whatever only starts it."""
    words = [words[0].rpartition("/")[2], *words[1:]]
    for length in (2, 1):
        if "_".join(words[:length]) in _WORDS["launchers"]:
            rest = words[length:]
            first = next((at for at, w in enumerate(rest) if w[:1] not in "-0123456789"), None)
            rest = [] if first is None else [w for w in rest[first:][:40] if "=" not in w[:20]]
            return _launched(rest) if rest else []
    return words


def _program_effect(words: Sequence[str]) -> Effect:
    if "--dry-run" in words or "--help" in words or "--version" in words:
        return LOOKS
    plain = [
        word
        for before, word in zip(("", *words), words, strict=False)
        if not word.startswith("-") and before not in ("-C", "-n", "-c", "--namespace")
    ]
    verbs = [verb for word in plain[:3] for verb in words_in(word) if verb in BY_NAME]
    prefix = next((p for n in (3, 2, 1) if (p := "_".join(plain[:n])) in _PROGRAMS), None)
    if prefix is None:
        effect = effect_of_verbs(verbs)
        is_script = words[0] in _WORDS["interpreters"] or "." in words[0]
        return replace(effect, opaque=effect.opaque or (is_script and "test" not in effect.actions))
    if prefix in _WORDS["editors"] and any(word.startswith(("-i", "--in-place")) for word in words):
        return _WRITES_A_FILE
    if prefix in _WORDS["flag_sensitive"] and _WORDS["writing_flags"].intersection(words):
        return Effect(_PROGRAMS[prefix] | {"create", "update", "delete", "send"}, opaque=True)
    return Effect(_PROGRAMS[prefix], frozenset(prefix.split("_")[-1:]))
