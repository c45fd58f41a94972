// Package tracer is the helper process that moves a skipping clock.
//
// It traces each process on the clock with ptrace. A seccomp filter stops a thread only at the system calls that have to
// do with time, so the tracer knows until when each one sleeps. When all are asleep, it adds the time until the earliest
// of those deadlines to an offset, which the vDSO's clock functions have been made to add. Then it interrupts the sleeps
// that are due, and makes them return as if they had timed out.
//
// The kernel's own clock does not jump. So the tracer fires the programs' timers itself (timer.go, timerfile.go), moves
// the times of files (filetime.go), and waits for the timers that it cannot take over (network.go, sockettimer.go).
//
// Only the files that end in _amd64 know the processor.
package tracer
