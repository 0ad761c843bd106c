from judge import family


@family(0, 1, 20, 100, 10_000)
def characters(rng, length):
    return {"text": "".join(rng.choice("aabzAZ  \n,'_7") for _ in range(length))}
