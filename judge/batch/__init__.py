"""Many submissions: where they come from, where they run, and where their results go."""
