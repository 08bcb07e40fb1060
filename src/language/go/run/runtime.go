// Package truekillrt is what instrumented code calls. It is no part of truekill's build: its text
// is embedded, and the project's own toolchain compiles it, so it keeps to what Go 1.11 has.
//
// It maps one file, the channel, which says which mutant is on and takes what the run shows. It
// starts no goroutine and uses no atomic, so it hides neither a leak nor a race from the tests.
package truekillrt

import (
	"runtime"
	"syscall"
	"unsafe"
)

// Yes is true, whatever a file has called true.
const Yes = true

// Active is the id of the mutant that is on.
var Active = -1

// header and tally are laid out as in layout.rs.
type header struct {
	mutants, active, firstTally, tallies         uint32
	loopLimit, cpuFloor, cpuLimit, loops, isHung uint64
}

type tally struct{ yes, no, order uint64 }

const (
	batch       = 1024
	rlimitLocks = 10
)

var (
	// Outside a pass there is no channel, and nothing is on.
	head    = &header{loopLimit: ^uint64(0)}
	tallies []byte
	reach   []byte
	armed   [mutants]bool
	watched [mutants]bool
	turns   uint32
)

// On says whether the mutant is on, and records that it was reached.
//
//go:norace
func On(id int) bool { return armed[id] && hit(id) }

//go:norace
//go:noinline
func hit(id int) bool {
	if id == Active {
		// It may recurse without end.
		Tick()
		return true
	}
	reach[id], armed[id] = 1, false
	return false
}

// Saw returns the value of a condition, and tallies it if that is wanted.
func Saw(condition int, value bool) bool {
	if watched[condition] {
		count(condition, value)
	}
	return value
}

//go:norace
//go:noinline
func count(condition int, value bool) {
	at := uintptr(condition-int(head.firstTally)) * unsafe.Sizeof(tally{})
	it := (*tally)(unsafe.Pointer(&tallies[at]))
	it.order *= 31
	if value {
		it.yes++
		it.order++
	} else {
		it.no++
	}
}

// Tick counts one turn of a loop.
//
//go:norace
func Tick() {
	if turns++; turns%batch == 0 {
		endIfHung()
	}
}

// It exits, since a test could recover from a panic.
//
//go:norace
//go:noinline
func endIfHung() {
	if head.loops += batch; head.loops < head.loopLimit {
		return
	}
	var used syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &used) == nil &&
		uint64(used.Utime.Nano()+used.Stime.Nano()) >= head.cpuFloor {
		head.isHung = 1
		syscall.Exit(124)
	}
}

// Go runs this before it initialises any package that imports this one.
func init() {
	channel := attach()
	if channel == nil {
		return
	}
	head = (*header)(unsafe.Pointer(&channel[0]))
	tallies = channel[unsafe.Sizeof(*head):]
	reach = tallies[uintptr(head.tallies)*unsafe.Sizeof(tally{}):]
	if head.active < mutants {
		Active, armed[head.active] = int(head.active), true
	}
	for id := uint32(0); id < head.mutants; id++ {
		armed[id] = true
	}
	for at := uint32(0); at < head.tallies; at++ {
		watched[head.firstTally+at] = true
	}
	if head.cpuLimit != 0 {
		// Go ignores the signals of a timer and of a soft limit. At a hard one the kernel kills.
		seconds := head.cpuLimit/1e9 + 1
		_ = syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: seconds, Max: seconds})
	}
}

// A channel is named by the mark of the job's supervisor. The environment says what that is; where
// a test has cleared it for a child, Linux still has it as the limit on file locks.
func attach() []byte {
	var mark syscall.Rlimit
	if digits, isSet := syscall.Getenv("TRUEKILL_CHANNEL"); isSet {
		for _, digit := range digits {
			mark.Cur = mark.Cur*10 + uint64(digit-'0')
		}
	} else if runtime.GOOS != "linux" || syscall.Getrlimit(rlimitLocks, &mark) != nil {
		return nil
	}
	var name [16]byte
	for at := range name {
		name[at] = "0123456789abcdef"[mark.Cur>>uint(60-4*at)&15]
	}
	file, err := syscall.Open(channels+"/"+string(name[:]), syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(file)
	length, _ := syscall.Seek(file, 0, 2)
	channel, _ := syscall.Mmap(file, 0, int(length), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return channel
}
