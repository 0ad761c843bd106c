def drive(solution, signal, kernel, mode):
    try:
        return False, solution(signal, kernel, mode)
    except ValueError:
        if mode == "valid" and len(kernel) > len(signal):
            return True, None
        raise  # an accident: the learner needs its traceback
