"""Runs a routine of the shared library in two ways: on the CPU, and on symbols with angr."""

import ctypes
import itertools
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import claripy
import z3

# As it loads, angr reports as an error that an optional engine is missing. We do not use it.
logging.getLogger("angr.state_plugins.unicorn_engine").setLevel(logging.CRITICAL)
import angr  # noqa: E402
from angr.engines.vex.claripy import ccall  # noqa: E402

ARGUMENT_REGISTERS = ["rdi", "rsi", "rdx", "rcx", "r8", "r9"]
RESULT_REGISTERS = ["rax", "rdx"]
BUFFERS, STACK, RETURN = 0x1000_0000, 0x7000_0000, 0x7800_0000
STACK_LEN, BUFFER_SPACING = 4096, 1 << 20
MOST_BLOCKS = 100_000

Term = Any
"""A Z3 expression. Z3 has no type annotations."""


class Failure(Exception):
    """Why a check did not pass."""


@dataclass(frozen=True)
class Routine:
    """A function's name. A generic one's instances share it, and are counted shortest first."""

    path: str
    index: int = 0
    instances: int = 1


@dataclass(frozen=True)
class Buffer:
    """An argument that points to bytes, each a variable."""

    content: Sequence[Term]
    writable: bool = False


@dataclass(frozen=True)
class Call:
    """Our reading of a routine's calling convention.

    Each argument takes a register: a number, a variable extended with zeros, or an address. The
    outputs are the low `result_bits` of rax and rdx, then each byte of each writable buffer.
    """

    arguments: Sequence[int | Term | Buffer]
    result_bits: Sequence[int]


@dataclass(frozen=True)
class Trace:
    """A routine's outputs as formulas in its inputs, and whether it used 256-bit registers."""

    outputs: list[Term]
    wide: bool


class Registers(ctypes.Structure):
    """The C ABI returns this in rax and rdx."""

    _fields_ = [(name, ctypes.c_uint64) for name in RESULT_REGISTERS]


def rust_path(mangled: str) -> str:
    """`a::b::c` for a symbol of rustc's legacy mangling, which ends with a hash."""
    match = re.match(r"_ZN(.*)17h[0-9a-f]{16}E", mangled)
    rest, parts = match[1] if match else "", []
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(parts)


def variable(term: Term) -> Any:
    """The same variable for angr."""
    return claripy.BVS(str(term), term.size(), explicit_name=True)


def phminposuw(_state: Any, low: Any, high: Any) -> Any:
    """An instruction that angr lacks: the least of eight words, and above it its first place."""
    words = claripy.Concat(high, low).chop(16)[::-1]
    least, place = words[0], claripy.BVV(0, 48)
    for index, word in enumerate(words[1:], 1):
        less = claripy.ULT(word, least)
        least, place = claripy.If(less, word, least), claripy.If(less, index, place)
    return claripy.Concat(place, least)


vars(ccall)["amd64g_calculate_sse_phminposuw"] = phminposuw


class Library:
    """The shared library, loaded into this process and into angr."""

    def __init__(self, path: Path) -> None:
        self.native = ctypes.CDLL(str(path))
        self.project = angr.Project(str(path), auto_load_libs=False)
        self.image = self.project.loader.main_object
        loaded = ctypes.cast(self.native.keep, ctypes.c_void_p).value
        assert loaded is not None
        self.slide = loaded - self.image.get_symbol("keep").rebased_addr
        self.routines: dict[str, set[tuple[int, int]]] = {}
        for symbol in self.image.symbols:
            if symbol.is_function and not symbol.is_import:
                instances = self.routines.setdefault(rust_path(symbol.name), set())
                instances.add((symbol.size, symbol.rebased_addr))

    def find(self, routine: Routine) -> int:
        """A routine's address. An instance that we do not expect would escape the proof."""
        found = sorted(self.routines.get(routine.path, ()))
        if len(found) != routine.instances:
            raise Failure(f"{routine.path} has {len(found)} instances, not {routine.instances}")
        return found[routine.index][1]

    def backends(self) -> dict[str, int]:
        """This CPU's back ends, each with the byte that stands for it."""
        found = {}
        for index in itertools.count():
            name = ctypes.create_string_buffer(32)
            byte = self.native.describe_backend(ctypes.c_size_t(index), name)
            if byte < 0:
                break
            found[name.value.decode()] = byte
        return found

    def run(self, address: int, call: Call, inputs: z3.ModelRef) -> list[int]:
        """The outputs that the CPU gives."""
        registers = []
        written: list[ctypes.Array[ctypes.c_char]] = []
        for argument in call.arguments:
            if isinstance(argument, Buffer):
                content = bytes(evaluate(argument.content, inputs))
                memory = ctypes.create_string_buffer(content, len(content))
                registers.append(ctypes.cast(memory, ctypes.c_void_p))
                written += [memory] if argument.writable else []
            else:
                value = argument if isinstance(argument, int) else evaluate([argument], inputs)[0]
                registers.append(ctypes.c_void_p(value))
        routine = ctypes.CFUNCTYPE(Registers, *map(type, registers))(address + self.slide)
        returned = routine(*registers)
        results = zip(RESULT_REGISTERS, call.result_bits, strict=False)
        outputs = [getattr(returned, name) % 2**bits for name, bits in results]
        return outputs + [byte for memory in written for byte in memory.raw]

    def execute(self, address: int, call: Call) -> Trace:
        """Follows the one path that all inputs take.

        Nothing is assumed of the inputs, and any other register or byte is a fresh variable.
        """
        options = angr.options
        state = self.project.factory.blank_state(
            addr=address,
            add_options={
                options.SYMBOL_FILL_UNCONSTRAINED_MEMORY,
                options.SYMBOL_FILL_UNCONSTRAINED_REGISTERS,
                options.NO_SYMBOLIC_JUMP_RESOLUTION,
            },
            remove_options=options.simplification | options.refs,
        )
        state.regs.rsp = STACK - 8
        state.memory.store(STACK - 8, claripy.BVV(RETURN, 64), endness="Iend_LE")
        readable = [range(self.image.min_addr, self.image.max_addr + 1)]
        written: list[range] = []
        for index, argument in enumerate(call.arguments):
            if isinstance(argument, Buffer):
                start = BUFFERS + index * BUFFER_SPACING
                for offset, byte in enumerate(argument.content):
                    state.memory.store(start + offset, variable(byte))
                span = range(start, start + len(argument.content))
                (written if argument.writable else readable).append(span)
                value = claripy.BVV(start, 64)
            elif isinstance(argument, int):
                value = claripy.BVV(argument, 64)
            else:
                value = variable(argument).zero_extend(64 - argument.size())
            state.registers.store(ARGUMENT_REGISTERS[index], value)

        writable = [*written, range(STACK - STACK_LEN, STACK)]
        confine(state, "read", readable + writable)
        confine(state, "write", writable)
        state, wide = self.follow(state)

        results = zip(RESULT_REGISTERS, call.result_bits, strict=False)
        outputs = [state.registers.load(name)[bits - 1 : 0] for name, bits in results]
        outputs += [state.memory.load(place, 1) for span in written for place in span]
        return Trace([claripy.backends.z3.convert(output) for output in outputs], wide)

    def follow(self, state: Any) -> tuple[Any, bool]:
        """Steps until the routine returns. A fork or a condition on the path is a failure."""
        blocks: set[int] = set()
        for _ in range(MOST_BLOCKS):
            if state.addr == RETURN:
                lifted = map(self.project.factory.block, blocks)
                return state, any("ymm" in i.op_str for b in lifted for i in b.capstone.insns)
            blocks.add(state.addr)
            step = self.project.factory.successors(state)
            if len(step.flat_successors) != 1 or step.unconstrained_successors:
                raise Failure(f"the block at {state.addr:#x} does not have one successor")
            state = step.flat_successors[0]
            if any(condition.symbolic for condition in state.solver.constraints):
                raise Failure(f"the path to {state.addr:#x} depends on the inputs")
        raise Failure("the routine does not return")


def confine(state: Any, access: str, spans: list[range]) -> None:
    """Refuses each access whose address depends on the inputs or lies outside `spans`."""

    def check(now: Any) -> None:
        address = getattr(now.inspect, f"mem_{access}_address")
        length = getattr(now.inspect, f"mem_{access}_length")
        if length is None:
            length = len(now.inspect.mem_write_expr) // 8
        if now.solver.symbolic(address):
            raise Failure(f"the address of a {access} depends on the inputs")
        first, length = now.solver.eval(address), now.solver.eval(length)
        if not any(first in span and first + length - 1 in span for span in spans):
            raise Failure(f"a {access} of {length} bytes at {first:#x} is out of bounds")

    state.inspect.b(f"mem_{access}", when=angr.BP_BEFORE, action=check)


def evaluate(terms: Sequence[Term], inputs: z3.ModelRef) -> list[int]:
    """The terms' values. A variable that `inputs` leaves open is zero."""
    return [inputs.eval(term, model_completion=True).as_long() for term in terms]
