"""The English turns of phrase that join clauses, lead up to a request, or decline something."""

import re


def _any_of(*patterns: str, then: str = "") -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(patterns)}){then}", re.IGNORECASE)


QUOTED = _any_of(r'"[^"]*"', r"“[^”]*”", r"(?<!\w)['‘][^']*'(?!\w)")

_JOINT = _any_of(
    r"(?<!\b[dm]r)(?<!\bmrs)(?<!\b(?:ms|st))[.!?;:,]+(?=\s|$)",
    r"\n|—|\s[-–&]+(?=\s)",
    r"\b(?:and|then|plus|also|just|(?<!anything )but|so(?! far| much))(?=[\s,])",
    r"\b(?:after that|as well as|while you're at it)(?=[\s,])",
    r"\b(?:before|after|once|when) you(?:'ve| have)?(?=\s)",
    r"\s(?=(?:instead of|rather than|without \w+ing)\s)",
    then=r"\s*",
)
BREAK = _any_of(f" ?(?:{_JOINT.pattern})+")

FILLER = _any_of(
    r"(?:please|pls|kindly|ok|okay|oh|hey|hi|whatever you do)\b\W*",
    r"(?:now|first|next|finally|afterwards|only|simply|actually|instead(?! of)|maybe)\b\W*",
    then="*",
)
ASKING = _any_of(
    r"(?:(?:can|could|would|will|why don't) you|(?:can|could) (?:i|we)|you (?:can|should))\s+",
    r"(?:i|we)(?: need| want|'d like| would like)(?: you)?(?: to)?\s+",
    r"(?:please|let's|help me(?: to)?|be sure to|make sure (?:to|you))\s+",
    r"(?:do not|don't|never) (?:forget|hesitate|fail) to\s+",
    then="+",
)
QUESTION = _any_of(
    r"what|where|when|who|how|why|which",
    r"(?:is|are|was|will|does|did|do|has|have|am) (?:i|we|you|it|there|my|the|our)",
    then=r"\b",
)
# A word that stands where a verb would: "dim the", "queue up some".
VERB_AND_OBJECT = _any_of(
    r"[a-z]+ (?:(?:up|on|off|down|out) )?(?:the|my|our|an?|it|me|them|some|all)\b"
)
SUBJECT = _any_of(r"\b(?:i|we|you|it|he|she|they|is|are|was)\b")

# "Don't know", "don't forget" and "never arrived" forbid nothing.
_NO_ACT = (
    r"forget|hesitate|fail|mind|know|worry|you|let|have|think|understand|see|remember|want|need"
    r"|like|care|got|\w+[^e]ed"
)
FORBIDDING = _any_of(
    rf"(?:do not|don'?t|never)(?! (?:{_NO_ACT})\b)(?: ever| bother| try to)?",
    r"don't you dare|never ?mind|forget about|refrain from|on no account|under no circumstances",
    r"(?:there's |there is )?no need (?:to|for)",
    r"instead of|rather than|without(?= \w+ing\b)|(?:do )?anything (?:but|except)",
    r"(?:you|we) (?:must not|mustn't|should not|shouldn't|needn't|don't (?:need|have) to)",
    r"i(?:'m| am) not asking(?: you)?(?: to| for)?",
    r"i (?:didn't|did not|never) (?:ask|asked|tell|told|say|said)(?: you)? (?:to|for)",
    r"i (?:said|told you|asked you) (?:not to|don't|do not)",
    r"(?:(?:i|we) )?(?:do not|don't|won't|will not) (?:want|need|be needing)(?= (?:an?|any) )",
    r"let's not|(?:can|could) you (?:please )?not|make sure (?:not to|you don't)",
    r"not(?= (?:a|an|the|my|to|by|\w+_\w+)\b)(?: to)?",
    then=r"\s+",
)
# "I don't want to miss my flight" forbids nothing, so these count only before a tool's verb.
UNWILLING = _any_of(
    r"(?:(?:i|we) )?(?:do not|don'?t|no longer) (?:want|need|wish)(?: you)? to",
    r"(?:i|we)(?:'d| would) rather (?:not|you didn't)",
    r"i(?:'m| am) not (?:trying|going|ready) to",
    r"(?:i|we)(?:'ve| have)? (?:decided (?:not to|against)|changed (?:my|our) minds? about)",
    r"avoid|skip|hold off(?: on)?|not|no",
    then=r"\s+",
)
# Each gives the thing and then the verb: "the order must not be cancelled".
FORBIDDING_PASSIVE = _any_of(
    r"(.+?) (?:(?:must|should|need)(?: not|n't| never)|(?:is|are) not to) be (\w+)",
    r"(?:i|we) (?:do not|don't) want (.+) (\w+ed|sent)",
    then="$",
)
# The act may still be wanted: "don't merge until the checks pass".
CONDITION = _any_of(r"\b(?:unless|until|till|before|without|except|if)\b")
