"""One reply on its way through, in any API. It does no I/O.

events ─► draft ─► backlog ─► the caller, as they came
            │        ▲  └───► splicing, if the rest gives way to another answer
            ▼        │
           text ─► gate's releases
"""
