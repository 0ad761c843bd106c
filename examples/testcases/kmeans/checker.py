def check(arguments, got, expected):
    """The clusters may have any names: only which points share one matters."""
    for i in range(len(got)):
        for j in range(i):
            together = expected[i] == expected[j]
            if (got[i] == got[j]) != together:
                return f"points {j} and {i} belong in {'one cluster' if together else 'different clusters'}"
    return None
