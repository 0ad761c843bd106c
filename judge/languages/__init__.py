"""Turns source code into a job that the sandbox can run, in each language."""
