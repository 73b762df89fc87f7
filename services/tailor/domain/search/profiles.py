"""What search sees of a tool: the texts that make its vector, and its terms."""

import json
from collections import defaultdict
from collections.abc import Iterator

from trueloom.search.lexical import spell_out, terms
from trueloom.search.passages import passages
from trueloom.tailor.domain.catalogue import CatalogueTool


def tool_views(entry: CatalogueTool) -> dict[str, float]:
    """Texts, each with the weight of its vector in the tool's.

    Catalogues differ in where a tool's meaning lies: its prose, its name or its parameters.
    """
    name, description = _name(entry), passages(entry.tool.description, limit=700)[0]
    qualified = f"{spell_out(entry.server)} {name}".strip()
    whole = f"{name}: {description}" if description else name
    parameters = _parameters(entry)[:400]
    views: dict[str, float] = defaultdict(float)
    views[whole] += 1.0
    views[description or name] += 0.5
    views[qualified] += 0.3
    views[f"{qualified}: {parameters}" if parameters else whole] += 0.4
    return views


def tool_terms(entry: CatalogueTool) -> list[str]:
    name = terms(f"{entry.tool.name} {entry.tool.name} {entry.tool.annotations.title}")
    parameters = dict.fromkeys(terms(_parameters(entry)[:4000]))
    return [*name, *terms(entry.server), *terms(entry.tool.description[:4000]), *parameters]


def _name(entry: CatalogueTool) -> str:
    return spell_out(entry.tool.name) or entry.tool.name


def _parameters(entry: CatalogueTool) -> str:
    return " ".join(_schema_words(json.loads(entry.tool.input_schema or "{}"), depth=3))


def _schema_words(schema: object, depth: int) -> Iterator[str]:
    """Parameter names, their descriptions and their choices. Schema keywords say nothing."""
    if not isinstance(schema, dict) or depth < 0:
        return
    if isinstance(description := schema.get("description"), str):
        yield description
    if isinstance(choices := schema.get("enum"), list):
        yield from (spell_out(choice) for choice in choices[:30] if isinstance(choice, str))
    if isinstance(properties := schema.get("properties"), dict):
        for name, inner in properties.items():
            yield spell_out(name)
            yield from _schema_words(inner, depth - 1)
    yield from _schema_words(schema.get("items"), depth - 1)
