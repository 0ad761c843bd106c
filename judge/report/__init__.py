"""Renders results and statements. Nothing here runs or decides anything."""
