"""Testcases: drawing inputs, working out answers, and keeping both on disk."""
