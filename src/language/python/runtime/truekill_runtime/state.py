"""The memory that all the Python processes of a job share, and the names that probes use.

Those names are builtins, so no module or class gains one.
"""

from __future__ import annotations

import builtins
import itertools
import mmap
import os
import time
import types

# Tests replace functions of os and time, in every module that holds one.
real = types.SimpleNamespace(
    open=os.open,
    read=os.read,
    write=os.write,
    close=os.close,
    replace=os.replace,
    getpid=os.getpid,
    exit=os._exit,
    times=os.times,
    cpu=time.process_time,
    clock=time.monotonic,
)

JOB = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PLAN = os.path.join(os.path.dirname(JOB), "plan")

# The header's words. MUTANT is an id plus one, and times are in microseconds.
MUTANT, RECORDING, LOOPS, LOOP_LIMIT, LOOPING_CPU, LOOPED, IDLE_AFTER = range(7)
HEADER_BYTES = 64
# Each condition has three words: how often it was true, how often false, and a hash of the order.
TALLY_BYTES = 24
TURNS_PER_CHECK = 250


def read(path: str) -> bytes:
    file = real.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: real.read(file, 1 << 20), b""))
    finally:
        real.close(file)


def write(file: int, data: bytes) -> None:
    while data:
        data = data[real.write(file, data) :]


# For each file: its path, the id of its first mutant, and the id after its last.
_words = os.fsdecode(read(os.path.join(PLAN, "index"))).split("\0")
FILES = [(_words[at], int(_words[at + 1]), int(_words[at + 2])) for at in range(0, len(_words), 3)]
MUTANTS = FILES[-1][2]


def _share() -> tuple[mmap.mmap, memoryview]:
    """A flag for each probe, known by its first mutant, and for each file that another loader ran."""
    marks = MUTANTS + len(FILES)
    maps = []
    for name, size in ("flags", marks), ("words", HEADER_BYTES + TALLY_BYTES * MUTANTS):
        file = os.open(os.path.join(JOB, name), os.O_RDWR | os.O_CREAT)
        if os.fstat(file).st_size != size:
            os.ftruncate(file, size)
        maps.append(mmap.mmap(file, size))
        os.close(file)
    return maps[0], memoryview(maps[1])


flags, _memory = _share()
header = _memory[:HEADER_BYTES].cast("Q")
tallies = _memory[HEADER_BYTES:].cast("Q")
# The CPU time of this process when its present test began.
cpu_before = 0.0


def take_flags() -> list[int]:
    raised, at = [], flags.find(b"\1", 0)
    while at >= 0:
        raised.append(at)
        flags[at] = 0
        at = flags.find(b"\1", at)
    return raised


def take_tally(condition: int) -> list[int]:
    at = 3 * condition
    taken = tallies[at : at + 3].tolist()
    tallies[at] = tallies[at + 1] = tallies[at + 2] = 0
    return taken


def clear() -> None:
    take_flags()
    _memory[:] = bytes(len(_memory))


def tally(condition: int, value: object) -> object:
    if value is True or value is False:
        at = 3 * condition
        tallies[at + (not value)] += 1
        tallies[at + 2] = (tallies[at + 2] * 31 + value) & 0xFFFFFFFF
    return value


def check_loops() -> None:
    header[LOOPS] += TURNS_PER_CHECK
    is_many = 0 < header[LOOP_LIMIT] < header[LOOPS]
    if is_many and (real.cpu() - cpu_before) * 1e6 > header[LOOPING_CPU]:
        header[LOOPED] = 1
        real.exit(124)


def install() -> None:
    """All but the rare calls are of functions in C, so that they are quick and add no frame."""
    vars(builtins).update(
        _truekill_flags=flags,
        _truekill_flag=flags.__setitem__,
        _truekill_turn=itertools.cycle(range(TURNS_PER_CHECK - 1, -1, -1)).__next__,
        _truekill_check=check_loops,
        _truekill_tally=tally,
        _truekill_saw=tally if header[RECORDING] else {}.get,
    )
