"""The worker process: it starts SWI-Prolog through pyswip, confines itself, and leaves the rest to server.pl.

It runs as a script, and imports nothing of Gleaner, so that it starts quickly.
"""

import errno
import os
import sys
import threading
import time

# All that Prolog needs to compute, to read files and to use the pipes that are already open.
_HARMLESS_CALLS = """
    read readv pread64 write writev close lseek _llseek fcntl fcntl64 poll ppoll select pselect6
    stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx access faccessat faccessat2
    readlink readlinkat getdents64 getcwd
    brk mmap mmap2 munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity restart_syscall exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack
    clock_gettime clock_gettime64 clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    getpid getppid gettid getuid geteuid getgid getegid getrandom getrlimit uname sysinfo
""".split()
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_CLONE_THREAD = 0x10000

# SWI-Prolog finds a user's init.pl, libraries and packs through these.
_PERSONAL_FOLDERS = ("HOME", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "XDG_DATA_DIRS")


def leave_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def start_prolog() -> None:
    """Start it without the user's own set-up, so that a task means the same on every machine."""
    environment = dict(os.environ)
    os.environ.update(dict.fromkeys(_PERSONAL_FOLDERS, os.devnull))
    run("getenv('GLEANER_SERVER', File), load_files(File, []), gleaner_server:connect")
    for name in _PERSONAL_FOLDERS:  # a trusted task may run programs that need them
        del os.environ[name]
    os.environ.update(environment)


def confine() -> None:
    """Have Linux deny every system call that is not listed: new processes, writing to files, and the network."""
    import pyseccomp as seccomp

    # "No such call" makes the C library fall back from a new system call to an older one that is listed.
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(seccomp.Attr.CTL_TSYNC, 1)  # for the threads that are running too
    for call in _HARMLESS_CALLS:
        rules.add_rule(seccomp.ALLOW, call)
    rules.add_rule(seccomp.ALLOW, "open", seccomp.Arg(1, seccomp.MASKED_EQ, _WRITING_FLAGS, 0))
    rules.add_rule(seccomp.ALLOW, "openat", seccomp.Arg(2, seccomp.MASKED_EQ, _WRITING_FLAGS, 0))
    rules.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # to read a limit, and not to set one
    rules.add_rule(seccomp.ALLOW, "tgkill", seccomp.Arg(0, seccomp.EQ, os.getpid()))
    rules.load()


def run(goal: str) -> None:
    from pyswip import Prolog

    list(Prolog.query(goal))


if __name__ == "__main__":
    threading.Thread(target=leave_with_parent, args=(os.getppid(),), daemon=True).start()
    start_prolog()
    if sys.platform == "linux" and os.environ["GLEANER_CONFINED"] == "true":
        try:
            confine()
        except (OSError, RuntimeError) as error:
            sys.exit(f"Linux cannot confine it ({error}). Install libseccomp or, for a task of your own, pass --trust.")
    run("gleaner_server:serve")
