"""One kind of problem: a function, called on generated arguments and compared with a reference."""
