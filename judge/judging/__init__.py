"""The engine: order, parallel runs, precedence, scores and results, for any kind of problem."""
