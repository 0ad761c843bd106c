"""Turns what people hand in into submissions."""
