"""The kernel's calls that Python lacks, or that some builds of it leave out, through the C library."""

import ctypes
import fcntl
import os
import signal
import struct

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER = 1, 22, 36
PR_SET_NO_NEW_PRIVS, PR_SET_THP_DISABLE = 38, 41
PTRACE_TRACEME, PTRACE_CONT, PTRACE_SETOPTIONS = 0, 7, 0x4200
# These three have the same numbers on every architecture.
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
MFD_CLOEXEC, MFD_ALLOW_SEALING = 1, 2
F_ADD_SEALS, SEAL_SHRINK, SEAL_GROW, SEAL_WRITE = 1033, 2, 4, 8
SIGKILL = int(signal.SIGKILL)

libc = ctypes.CDLL(None, use_errno=True)
prctl, ptrace, syscall = libc.prctl, libc.ptrace, libc.syscall
prctl.argtypes = syscall.argtypes = [ctypes.c_ulong] * 5
ptrace.argtypes = [ctypes.c_ulong] * 4


def checked(result: int) -> int:
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result


def memory_file(name: str) -> int:
    return checked(libc.memfd_create(name.encode(), MFD_CLOEXEC | MFD_ALLOW_SEALING))


def seal(file: int, seals: int) -> None:
    fcntl.fcntl(file, F_ADD_SEALS, seals)


def signal_file(number: int) -> int:
    """Readable while this signal, which must be blocked, is pending."""
    mask = (1 << number - 1).to_bytes(128, "little")
    return checked(libc.signalfd(-1, mask, os.O_CLOEXEC))


def die_with(parent: int) -> None:
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)
    if os.getppid() != parent:  # it died before the line above took effect
        os._exit(1)


def landlock_version() -> int:
    """Zero if the kernel has none."""
    return max(0, int(syscall(LANDLOCK_CREATE_RULESET, 0, 0, 1, 0)))


def landlock_rules(handled: int) -> int:
    attributes = ctypes.c_uint64(handled)
    return checked(syscall(LANDLOCK_CREATE_RULESET, ctypes.addressof(attributes), 8, 0, 0))


def landlock_allow(rules: int, path: str, rights: int) -> None:
    file = os.open(path, os.O_PATH)
    try:
        beneath = ctypes.create_string_buffer(struct.pack("=Qi", rights, file))
        checked(syscall(LANDLOCK_ADD_RULE, rules, 1, ctypes.addressof(beneath), 0))
    finally:
        os.close(file)
