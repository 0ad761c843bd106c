"""It behaves as if digits and underscores were letters."""

import re


def tokenize(text):
    vocabulary = {}
    ids = [vocabulary.setdefault(word, len(vocabulary)) for word in re.findall(r"\w+", text.lower())]
    return {"vocabulary": vocabulary, "ids": ids}
