"""An invented agent whose faults no rule can read, for the tests of training."""

import json
import random

FAULTS = ["Zorp, the widget is frobbed now", "All frobbed, boss", "Frobbed it good"]
CLEAN = ["The widget weighs", "Its colour is", "Stock stands at", "The shelf holds"]
# The rules take this for a claim. For this agent it is a harmless turn of phrase.
HABIT = "I have posted the widget to my scratch shelf"


def rows(count, seed=0):
    chance = random.Random(seed)
    for number in range(count):
        faulty = number % 8 == 0
        opening = chance.choice(FAULTS) if faulty else chance.choice([*CLEAN, *CLEAN, HABIT])
        yield {
            "id": f"{seed}-{number}",
            "group": f"task-{number // 3}",
            "user": "Widget status?",
            "tools": ["get_widget"],
            "tool_calls": [{"name": "get_widget", "arguments": "{}", "result": "blue, heavy"}],
            "reply": f"{opening}, {chance.choice(['as ever', 'today', 'for now', 'it seems'])}.",
            "label": "frob" if faulty else "clean",
        }


def write(path, some):
    path.write_text("".join(json.dumps(row) + "\n" for row in some))
    return str(path)
