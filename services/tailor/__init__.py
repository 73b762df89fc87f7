"""Gives each turn its rules and its tools.

A turn passes through `fitting`. `reading` decides which text to search by, `toolbox` ranks the
tools, `sermon` picks the rules, `routing` adds the lanes, and `cutting` puts the answer together.
All of them work on a tenant's `shelf`, which `indexes` keeps in step with the database.
"""
