def tokenize(text):
    words = "".join(c.lower() if c.isalpha() else " " for c in text).split()
    distinct = sorted(set(words), key=words.index)
    return {"ids": [distinct.index(w) for w in words], "vocabulary": {w: i for i, w in enumerate(distinct)}}
