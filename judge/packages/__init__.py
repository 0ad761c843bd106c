"""Contest problems in the Kattis problem package format, whose programs read standard input."""
