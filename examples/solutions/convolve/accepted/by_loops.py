def convolve(signal, kernel, mode):
    y = [0.0] * (len(signal) + len(kernel) - 1)
    for i, s in enumerate(signal):
        for j, h in enumerate(kernel):
            y[i + j] += s * h
    if mode == "valid":
        y = y[len(kernel) - 1 : len(signal)]
    if not y:
        raise ValueError("the kernel does not fit")
    return y
