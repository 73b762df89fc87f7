"""One reader for each format of log. `known` lists them, and tells which one a file is in."""
