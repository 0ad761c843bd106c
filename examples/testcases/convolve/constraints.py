def check(signal, kernel, mode):
    if mode not in ("full", "valid"):
        return '`mode` must be "full" or "valid"'
    return None
