"""It behaves as if capitals were kept. Turn each word to lower case."""

import re


def tokenize(text):
    vocabulary = {}
    ids = [vocabulary.setdefault(word, len(vocabulary)) for word in re.findall("[A-Za-z]+", text)]
    return {"vocabulary": vocabulary, "ids": ids}
