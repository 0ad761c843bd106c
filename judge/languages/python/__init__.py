"""Runs inside the confined process, beside a Python solution. The judge trusts nothing that it says."""
