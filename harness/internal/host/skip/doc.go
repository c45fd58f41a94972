package skip

// These notes are the entries for this package in docs/reference/limits.md. Run make schema after changing one.

// LIMIT(where): It needs Linux on amd64, the embedded cluster and permission to use ptrace, which in a container is `--cap-add
// SYS_PTRACE`. It is refused under a debugger, and for a program that is a Go function.

// LIMIT(real pace): The clock does not jump while a program computes, has a connection or a datagram to something outside the
// trial, waits on a socket with `SO_RCVTIMEO`, `SO_SNDTIMEO` or `SO_LINGER`, or is refused a port in `TIME_WAIT`. Nor does it
// while a 32-bit program runs, or one with its own network namespace, or while a client has a terminal in a container. It also
// waits for the kernel's TCP timers.

// LIMIT(timers): They fire in order and never early, and a call such as `poll` may end a millisecond late. Between requests, the
// servers' housekeeping and Tardy's checks of files and certificates may be 5 s late.

// LIMIT(what stays real): `/proc/uptime`, `sysinfo`, `times`, the timestamps of packets and TCP's keepalives stay real. The times
// of files follow the clock, but before Linux 6.13 may be a second off.

// LIMIT(other processes): The clock does not wait for a process outside the trial that connects to a program, or shares a pipe or
// a lock with it.

// LIMIT(system calls): A program cannot use ptrace or io_uring, and gains nothing from a setuid bit.
