def check(matrix):
    if (matrix != matrix.T).any():
        return "`matrix` must be symmetric"
    return None
