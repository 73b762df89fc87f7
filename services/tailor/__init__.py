"""Gives each turn its rules and its tools.

Start at `operations.fitting`. `reading` decides which text to search by, `toolbox` ranks the tools,
`sermon` picks the rules, `routing` adds the lanes, and `cutting` puts the answer together. They
work on a tenant's `index`, which `operations.indexes` keeps in step with the database.
"""
