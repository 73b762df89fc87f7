"""Tells how a text file was saved."""

import re

import chardet

# What editors, shells and spreadsheets write. A wider choice misreads short files.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# The sample ends with the first line that is not ASCII, so that one damaged line further down
# is a bad row, and does not change how the others read. Wide encodings, which hold zeros, go whole.
_SAMPLE = re.compile(rb"[\x01-\x7f]*(?:[^\n\x00]*\n|.*)", re.DOTALL)


def encoding_of(head: bytes) -> str:
    """The name of the codec for a file that begins with `head`."""
    sample = next(_SAMPLE.finditer(head))[0]
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample) + 1)
    return found["encoding"] or "utf-8"
