"""Runs a program, confined, and measures it. Nothing here knows about problems."""
