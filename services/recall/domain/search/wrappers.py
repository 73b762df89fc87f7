"""Finds the question in what a chat channel has wrapped around it.

A channel adds metadata, headers, a timestamp or the message that is being answered. Those words
outnumber the question's, and their dates would be read as the day that it asks about.
"""

import re

from trueloom.search.lexical import terms

# A longer message is searched by its two ends.
_END_CHARACTERS = 2000
_MACHINE_TEXT = re.compile(
    r"```.*?```"
    r"|<(?P<tag>[\w-]{1,40})\b[^<>]*>[^?？]{0,2000}?</(?P=tag)>"
    r"|(?:</|(?<!\w)<[@#!]?)[\w-]{1,40}\b[^<>\n]*>"
    r"|\{\s*[\"'][^\n]*\}|^\{[ \t]*\n(?:[ \t]+[^\n]*\n)+\}"
    r"|^>[^\n]*"
    r"|^(?:[ \t]*\[[^\]\n]{1,200}\]:?)+"
    r"|^[ \t]*@[\w.-]+[,:]?",
    re.S | re.M,
)
_LABEL = re.compile(r"^[ \t*#-]*[\w@.-]+(?: [\w().-]+){0,2}(?::\**[ \t]|=)")
_QUESTION_MARK = re.compile(r"[?？؟](?![\w=&])")
_EMBEDDED_QUESTION = re.compile(r"(?<![^\"<>\n])[^\"<>\n?？]{1,500}[?？](?![\w=&])")
# A question with one of these is about the text around it.
_POINTS_ELSEWHERE = re.compile(
    r"\b(?:above|below|these|those|it|they|them|that(?= ?\?)"
    r"|this(?! (?:morning|afternoon|evening|week|weekend|month|year)))\b",
    re.I,
)


def unwrap(message: str, *, keep_prose: bool) -> str:
    """The lines that ask. With `keep_prose`, whatever else a person wrote stays too."""
    if len(message) > 2 * _END_CHARACTERS:
        message = f"{message[:_END_CHARACTERS]}\n\n{message[-_END_CHARACTERS:]}"
    lines = [line.strip() for line in _MACHINE_TEXT.sub(" ", message).splitlines() if line.strip()]
    asking = [line for line in lines if _QUESTION_MARK.search(line)]
    prose = [line for line in lines if line in asking or not _is_header(line)]
    if lines != [message.strip()]:
        asking = [_LABEL.sub("", line) for line in asking]
    embedded = _EMBEDDED_QUESTION.findall(message)
    for kept in (prose, embedded) if keep_prose else (asking, prose, embedded):
        text = "\n".join(kept)
        if terms(text) and not _POINTS_ELSEWHERE.search(text):
            return text
    return message


def _is_header(line: str) -> bool:
    return line.endswith(":") or (_LABEL.match(line) is not None and line[-1] not in ".!")
