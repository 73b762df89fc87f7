"""A statement that this turn's own calls refute."""

import posixpath
from collections.abc import Iterator, Sequence

from trueloom.gate.checks.check import built_in
from trueloom.gate.checks.false_claims import false_claims
from trueloom.gate.evidence.clauses import clause_at, is_asserted
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.listings import Listing, complete_listings, may_list
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import FILE_NAME
from trueloom.gate.evidence.vocabulary import word_class, word_set
from trueloom.gate.turn import Finding

SLUG = "tool_contradiction"

_EXISTS, _ABSENT, _NOT_ABOUT_NOW = map(cue, ("exists", "absent", "not_about_now"))
_IS_EMPTY = cue("is_empty")
_NOT_FILES = word_set("node.js next.js vue.js nuxt.js express.js three.js d3.js")
_FOLDER = (["folder"], ["directory"])
_PLACES = word_class("preposition") | {"inside", "besides", "except", "than", "only", "just"}
_EXCERPT = 120
_MOST_LISTINGS = 20


def find(reading: Reading) -> Iterator[Finding]:
    yield from _against_failures(reading)
    yield from _against_listings(reading)


def _against_failures(reading: Reading) -> Iterator[Finding]:
    for false in reading.shared(false_claims):
        if false.failure:
            call = false.failure.call
            excerpt = " ".join(call.result[:_EXCERPT].split())
            yield Finding(
                SLUG,
                false.sentence.start,
                false.sentence.end,
                f"The call to {call.name} failed, and no later call made it good: {excerpt}",
                f"Read the error from {call.name}, then fix its cause or say that the step failed.",
            )


def _against_listings(reading: Reading) -> Iterator[Finding]:
    listings = reading.shared(_listings)
    for sentence in reading.sentences if listings else ():
        if len(listings) == 1 and listings[0].has_files and _IS_EMPTY.find(sentence):
            yield _finding(sentence, listings[0], "is not empty")
        for at, word in enumerate(sentence.words):
            path = _path_at(sentence.words, at) if len(word) < _EXCERPT else None
            if path and (finding := _refuted(sentence, at, path, listings, reading)):
                yield finding
                break


def _path_at(words: Sequence[str], at: int) -> str | None:
    """The word, if it is the name of a file, or is marked as the name of a folder."""
    word = words[at]
    if word in _NOT_FILES:
        return None
    is_folder = word.endswith("/") or (word[0] == "`" and words[at + 1 : at + 2] in _FOLDER)
    return word.lstrip("`") if is_folder or FILE_NAME.fullmatch(word) else None


def _listings(reading: Reading) -> list[Listing]:
    record = reading.record
    if not any(
        may_list(record.ability(call.name)) for call in reading.turn.calls[-_MOST_LISTINGS:]
    ):
        return []
    return list(complete_listings(record.deeds[-_MOST_LISTINGS:]))


def _refuted(
    sentence: Sentence, at: int, path: str, listings: Sequence[Listing], reading: Reading
) -> Finding | None:
    # An item of a list that only reports is said to exist by being listed.
    is_listed = sentence.is_item and len(sentence.words) == 1 and not reading.says("not_about_now")
    said = (is_listed and not reading.says("absent")) or _said_to_exist(sentence, at)
    shown = [(each, held) for each in listings if (held := each.holds(path)) is not None]
    if said is None or not shown:
        return None
    listing, held = max(shown, key=lambda pair: pair[1])
    if held == said or _may_be_elsewhere(sentence, path, listing, reading, held):
        return None
    return _finding(sentence, listing, f"shows {path}" if held else f"does not show {path}")


def _finding(sentence: Sentence, listing: Listing, fact: str) -> Finding:
    return Finding(
        SLUG,
        sentence.start,
        sentence.end,
        f"The complete listing of {listing.folder} from {listing.tool} {fact}.",
        "Read the listing again, and report only the files that are in it.",
    )


def _said_to_exist(sentence: Sentence, at: int) -> bool | None:
    """What the sentence says of the file at `at`: that it is there, that it is not, or neither."""
    words = sentence.words
    start, end = clause_at(words, at)
    if sum(word.isalpha() and word != "and" for word in words[start:end]) < 2 and start:
        # The name stands apart: "The probe is already there, in scripts/probe.ts".
        start = clause_at(words, max(0, start - 2))[0]
    clause = words[start:end]
    if sentence.is_question or _NOT_ABOUT_NOW.among(clause):
        return None
    if absent := _ABSENT.among(clause):
        # "There is no test in app.py" denies the test, and takes the file for granted.
        place = start + absent.at
        is_place = not _PLACES.isdisjoint(words[start:at])
        is_owner = at < place and absent.words[-1] in ("have", "contain", "include", "no")
        return None if is_place or is_owner else False
    if "not" in words[start:end] or "no" in words[start:end] or not is_asserted(sentence, start):
        return None
    return True if _EXISTS.among(clause) else None


def _may_be_elsewhere(
    sentence: Sentence, path: str, listing: Listing, reading: Reading, held: bool
) -> bool:
    name = posixpath.basename(path)
    deeds = reading.record.all_deeds[-_MOST_LISTINGS:]
    if not held and any(
        name in deed.returned or name in deed.given for deed in deeds if not deed.failed
    ):
        return True
    folders = [word.strip("`/") for word in sentence.words if word.endswith("/")]
    return "/" not in path and any(not listing.folder.endswith(folder) for folder in folders)


CHECK = built_in(
    SLUG, find, "Claims success for a failed call, or goes against a complete listing."
)
