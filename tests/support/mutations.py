"""Seeded changes to files, for readers that must take each or refuse it in one line."""

import json
import re
from collections import Counter
from random import Random

from moteseal.errors import MotesealError

_WORDS = [
    *("", " ", "  ", "\t", "\n", "\r", ",", ";", "|", '"', "'", "#", "(", ")", "[", "]", "-", "+"),
    *(
        ":",
        ".",
        "/",
        "\\",
        "\0",
        "\x1b",
        "\x85",
        "\ufeff",
        "é",
        "²",
        "٣",
        "\uff11",
        "\u2212",
        "\u017f",
    ),
    *("0", "00", "13", "24", "60", "99", "0000", "0001", "9999", "9" * 30, "1" * 4400, "-1"),
    *("1e9999", "1e-9999", "-9e999", "nan", "inf", "NA", "1,234", "45355.5", "e", "T", "Z", "PM"),
    *("0001-01-01", "9999-12-31", "29 Feb", "Mar", "24:00", "+23:59", "-99", "UTC", "(UTC+1)"),
    *("node", "time", "date", "year", "name", "value", "key", "total", "sep=", "km", "(ms)", "°C"),
]
VALUES = [None, True, -1, 0, 1.5, 2**16, 2**63 - 1, 1e999, "", "x", "00", "a\nb", "1e999", "\ud800"]
_JSON_VALUES = [*VALUES, 10**30, [], [[]], {}, "0001-01-01T00:00+23:00", "9999-12-31T23:59-23:00"]


def mutated_text(text, chance):
    """With words and marks replaced, inserted or repeated, or with lines moved."""
    for _ in range(chance.randint(1, 4)):
        by_line = chance.random() < 0.2
        parts = (text.splitlines(keepends=True) if by_line else re.findall(r"\w+|\W", text)) or [""]
        at, old = chance.randrange(len(parts)), chance.choice(parts)
        new = chance.choice(["", old] if by_line else [old, *chance.choices(_WORDS, k=5)])
        if old.strip() and len(new) < 100 and chance.random() < 0.2:
            text = text.replace(old, new)  # in every row alike
        else:
            parts[at : at + chance.randrange(2)] = [new]
            text = "".join(parts)
    return text


def mutated_json(document, chance):
    """A copy with one value, at any depth, replaced or removed."""
    document = json.loads(json.dumps(document))
    places = list(_places(document))
    holder, key = chance.choice(places)
    other, other_key = chance.choice(places)
    new = chance.choice([json.loads(json.dumps(other[other_key])), *_JSON_VALUES])
    if chance.random() < 0.1:
        del holder[key]
    elif isinstance(holder[key], str) and chance.random() < 0.3:
        holder[key] = mutated_text(holder[key], chance)
    else:
        holder[key] = new
    return document


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def check_mutants(attempt, count):
    """Calls `attempt` with each seeded `Random`. Some calls must succeed, and some be refused."""
    outcomes = Counter()
    for seed in range(count):
        try:
            attempt(Random(seed))
            outcomes["taken"] += 1
        except MotesealError as error:
            outcomes["refused"] += 1
            message = str(error)
            assert message.isprintable(), (seed, message)
    assert len(outcomes) == 2, outcomes
