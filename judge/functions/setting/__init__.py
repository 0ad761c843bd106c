"""For those who set function problems: starting, pinning and verifying one."""
