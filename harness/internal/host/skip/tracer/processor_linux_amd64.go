package tracer

import (
	"encoding/binary"
	"math"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

var processor = arch.X86_64

// registers are those of a thread that is stopped at a system call.
type registers struct{ unix.PtraceRegs }

func (r *registers) number() int          { return int(r.Orig_rax) }
func (r *registers) arguments() [6]uint64 { return [6]uint64{r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9} }
func (r *registers) result() int64        { return int64(r.Rax) }
func (r *registers) setResult(to int64)   { r.Rax = uint64(to) }

// cancel makes it no system call at all.
func (r *registers) cancel() { r.Orig_rax = math.MaxUint64 }

// isNative is false for a 32-bit program.
func (r *registers) isNative() bool { return r.Cs == 0x33 }

const (
	symbolPrefix  = "__vdso_"
	clockFunction = symbolPrefix + "clock_gettime"
)

// stubOf holds where each function begins in the stubs.
var stubOf = map[string]int64{"clock_gettime": 0x08, "gettimeofday": 0x43, "time": 0x69}

// stubs returns their code, given where the kernel's own clock_gettime is from their start.
func stubs(original int64) []byte {
	code := []byte{
		0, 0, 0, 0, 0, 0, 0, 0, // the offset, in nanoseconds

		// clock_gettime
		0x57, 0x56, 0x50, // push rdi, rsi, rax
		0xe8, 0, 0, 0, 0, // call the original
		0x59, 0x5e, 0x5f, // pop rcx, rsi, rdi
		0x85, 0xc0, 0x75, 0x2b, // return if it failed,
		0x83, 0xff, 0x0b, 0x77, 0x26, // or the clock is above CLOCK_TAI or negative,
		0x8d, 0x4f, 0xfe, 0x83, 0xf9, 0x01, 0x76, 0x1e, // or it is 2 or 3, which measure CPU time
		0x48, 0x8b, 0x46, 0x08, // mov rax, [rsi+8]
		0x48, 0x03, 0x05, 0xd1, 0xff, 0xff, 0xff, // add rax, [offset]
		0x31, 0xd2, 0xb9, 0x00, 0xca, 0x9a, 0x3b, 0x48, 0xf7, 0xf1, // divide by 1e9
		0x48, 0x01, 0x06, // add [rsi], rax
		0x48, 0x89, 0x56, 0x08, // mov [rsi+8], rdx
		0x31, 0xc0, 0xc3, // return 0

		// gettimeofday
		0x48, 0x85, 0xff, 0x74, 0x1e, // return 0 without a pointer
		0x50, 0x48, 0x89, 0xfe, 0x31, 0xff, // push rax; mov rsi, rdi; xor edi, edi
		0xe8, 0xb5, 0xff, 0xff, 0xff, 0x58, // call clock_gettime; pop rax
		0x48, 0x8b, 0x46, 0x08, // mov rax, [rsi+8]
		0x31, 0xd2, 0xb9, 0xe8, 0x03, 0x00, 0x00, 0x48, 0xf7, 0xf1, // divide by 1000
		0x48, 0x89, 0x46, 0x08, // mov [rsi+8], rax
		0x31, 0xc0, 0xc3, // return 0

		// time
		0x57, 0x48, 0x83, 0xec, 0x10, // push rdi; sub rsp, 16
		0x48, 0x89, 0xe6, 0x31, 0xff, // mov rsi, rsp; xor edi, edi
		0xe8, 0x90, 0xff, 0xff, 0xff, // call clock_gettime
		0x58, 0x5a, 0x5f, // pop rax, rdx, rdi
		0x48, 0x85, 0xff, 0x74, 0x03, 0x48, 0x89, 0x07, // store the seconds if there is a pointer
		0xc3, // return them
	}
	const afterCall = 0x10
	binary.LittleEndian.PutUint32(code[afterCall-4:], uint32(original-afterCall))
	return code
}
