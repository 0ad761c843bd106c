import re


def tokenize(text):
    vocabulary = {}
    ids = [vocabulary.setdefault(word, len(vocabulary)) for word in re.findall("[a-z]+", text.lower())]
    return {"vocabulary": vocabulary, "ids": ids}
