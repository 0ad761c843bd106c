def check(text):
    """`text` is a string of at most 10,000 ASCII characters."""
    if not (isinstance(text, str) and text.isascii() and len(text) <= 10_000):
        return "`text` must be a string of at most 10,000 ASCII characters"
    return None
