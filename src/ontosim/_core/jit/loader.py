"""Loading a kernel's object file into this process.

Importing llvmlite takes 45 ms, as long as a typical first call. So on x86-64 Linux the object's sections are
mapped and relocated here, in under a millisecond. Everything else is loaded by llvmlite's MCJIT.
"""

import ctypes
import mmap
import os
import struct
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.jit.arguments import Signature

ENTRY_SYMBOL = "ontosim_kernel"
IS_DIRECTLY_LOADABLE = sys.platform == "linux" and os.uname().machine == "x86_64" and sys.maxsize > 2**32

# Numba's status codes for a returned value and for a returned None.
_SUCCESS_STATUSES = (0, -2)

# From the System V ABI for x86-64.
_SHT_SYMTAB, _SHT_RELA, _SHT_NOBITS = 2, 4, 8
_SHF_ALLOC = 2
_R_X86_64_64, _R_X86_64_PC32, _R_X86_64_PLT32 = 1, 2, 4
_INDIRECT_JUMP = b"\xff\x25\0\0\0\0"  # jmp *0(%rip), to the address that follows.

# Memory maps and execution engines, which own the loaded code.
_code_owners: list[object] = []


class MachineCode(NamedTuple):
    object_file: bytes
    result_dtypes: list[str]
    returns_tuple: bool


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


def load_function(code: MachineCode, signature: Signature) -> Callable[..., Any]:
    """Return a function of the values of `flatten_arguments`. It releases the GIL."""
    address = (IS_DIRECTLY_LOADABLE and _load_elf(code.object_file)) or _load_with_llvm(code.object_file)
    # Numba's calling convention: pointers for the result and for an exception, then the arguments.
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *_iter_c_types(signature))
    function = prototype(address)
    dtypes = np.dtype([("", name) for name in code.result_dtypes], align=True)
    result_buffer_type = ctypes.c_int64 * (len(code.result_dtypes) + 1)

    def call_native(*values: Any) -> Any:
        result = result_buffer_type()
        if function(result, ctypes.byref(ctypes.c_void_p()), *values) not in _SUCCESS_STATUSES:
            raise RuntimeError("A compiled kernel raised an exception. Set NUMBA_DISABLE_JIT=1 to see it.")
        if not code.result_dtypes:
            return None
        fields = np.frombuffer(result, dtypes, count=1).item()
        return fields if code.returns_tuple else fields[0]

    return call_native


def _iter_c_types(signature: Signature) -> Iterator[Any]:
    for description in signature:
        if isinstance(description, tuple):
            yield from _iter_c_types(description[1:])
        elif dimensions := description.rstrip("]").partition("[")[2]:
            yield from (ctypes.c_void_p, *[ctypes.c_int64] * int(dimensions))
        else:
            yield ctypes.c_double if description == "float64" else ctypes.c_int64


def _load_with_llvm(object_file: bytes) -> int:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    _code_owners.append(engine)
    return int(engine.get_function_address(ENTRY_SYMBOL))


def _load_elf(object_file: bytes) -> int | None:
    """Return the address of `ENTRY_SYMBOL`, or None if the object needs more than this loader supports."""
    table_offset, entry_size, section_count = struct.unpack_from("<Q10xHH", object_file, 0x28)
    sections = [
        _Section(*struct.unpack_from("<IIQQQQIIQQ", object_file, table_offset + index * entry_size))
        for index in range(section_count)
    ]
    contents = [object_file[section.offset : section.offset + section.size] for section in sections]

    image, section_offsets = bytearray(), {}
    for index, section in enumerate(sections):
        if section.flags & _SHF_ALLOC:
            image += bytes(-len(image) % max(1, section.alignment))
            section_offsets[index] = len(image)
            image += bytes(section.size) if section.type == _SHT_NOBITS else contents[index]

    libc = ctypes.CDLL(None)
    symbol_table = next(index for index, section in enumerate(sections) if section.type == _SHT_SYMTAB)
    strings = contents[sections[symbol_table].link]
    names, symbol_offsets = [], []
    for name_offset, section_index, value in struct.iter_unpack("<I2xHQ8x", contents[symbol_table]):
        names.append(name := strings[name_offset : strings.index(0, name_offset)].decode())
        if name and not section_index:  # A C library function, which may be beyond a 32-bit displacement.
            if not hasattr(libc, name):
                return None
            value = len(image)
            image += _INDIRECT_JUMP + bytes(ctypes.cast(libc[name], ctypes.c_void_p))
        symbol_offsets.append(section_offsets.get(section_index, 0) + value)

    memory = mmap.mmap(-1, len(image), flags=mmap.MAP_PRIVATE)
    memory.write(image)
    base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    for section, content in zip(sections, contents, strict=True):
        if section.type == _SHT_RELA and section.info in section_offsets:
            for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", content):
                source, target = section_offsets[section.info] + offset, symbol_offsets[symbol] + addend
                if kind in (_R_X86_64_PC32, _R_X86_64_PLT32):
                    struct.pack_into("<i", memory, source, target - source)
                elif kind == _R_X86_64_64:
                    struct.pack_into("<Q", memory, source, base + target)
                else:
                    return None
    if libc.mprotect(ctypes.c_void_p(base), ctypes.c_size_t(len(image)), mmap.PROT_READ | mmap.PROT_EXEC):
        return None
    _code_owners.append(memory)
    return base + int(symbol_offsets[names.index(ENTRY_SYMBOL)])
