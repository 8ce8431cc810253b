"""Compiling a kernel with Numba into a self-contained object file."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.extending import lower_builtin, register_jitable, type_callable

from ontosim._core.jit import pending_helpers, prefetch
from ontosim._core.jit.arguments import Signature
from ontosim._core.jit.loader import ENTRY_SYMBOL, IS_DIRECTLY_LOADABLE, MachineCode

# Without Numba's runtime (NRT), arrays have no reference counts and the code needs no symbols from Numba.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_RUNTIME_PREFIXES = ("NRT_", "numba", "_numba", "Py", "_Py")
# Unreachable, since no array owns its memory, but referenced by Numba's own implementations.
_DESTRUCTOR_STUB = "define void @NRT_MemInfo_call_dtor(ptr %0) { ret void }"


def compile_kernel(
    function: Callable[..., Any], signature: Signature, include_portable: bool = False
) -> list[MachineCode]:
    """Return machine code for this CPU and, with `include_portable`, for any CPU of this architecture."""
    while pending_helpers:
        register_jitable(**_OPTIONS)(pending_helpers.pop())
    entry, parameter_types = _build_entry_point(function, signature)
    entry.compile(parameter_types)
    compiled = entry.overloads[parameter_types]
    module = _isolate_function(entry.inspect_llvm(parameter_types), compiled.fndesc.llvm_func_name)
    symbols = {item.name for item in (*module.functions, *module.global_variables) if item.is_declaration}
    if unresolved := sorted(name for name in symbols if name.startswith(_RUNTIME_PREFIXES)):
        raise TypeError(f"Kernel {function.__qualname__} needs runtime symbols: {', '.join(unresolved)}.")
    result_type = compiled.signature.return_type
    is_tuple = isinstance(result_type, numba.types.BaseTuple)
    fields = result_type if is_tuple else [] if result_type == numba.none else [result_type]
    result_dtypes = [numba.np.numpy_support.as_dtype(numba.types.unliteral(field)).name for field in fields]
    machines = [_create_target_machine(llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())]
    machines += [_create_target_machine()] if include_portable else []
    return [MachineCode(machine.emit_object(module.clone()), result_dtypes, is_tuple) for machine in machines]


type_callable(prefetch)(lambda _: lambda array, index: numba.none)


@lower_builtin(prefetch, numba.types.Array, numba.types.Integer)  # type: ignore[untyped-decorator]
def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], numba.intp)
    address = builder.bitcast(builder.gep(data, [index]), ir.IntType(8).as_pointer())
    flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # Read, into every cache level, as data.
    function_type = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *flags)])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type), [address, *flags])
    return context.get_dummy_value()


def _build_entry_point(function: Callable[..., Any], signature: Signature) -> tuple[Any, tuple[Any, ...]]:
    """Generate a function that rebuilds the kernel's arguments from the values of `flatten_arguments`."""
    namespace = {"function": numba.njit(function, **_OPTIONS), "carray": numba.carray}
    parameters: dict[str, Any] = {}

    def add_parameter(numba_type: Any) -> str:
        parameters[name := f"value_{len(parameters)}"] = numba_type
        return name

    def build_expression(description: Any) -> str:
        if isinstance(description, tuple):
            fields = "".join(f"{build_expression(field)}, " for field in description[1:])
            if (tuple_type := resolve_name(description[0])) is tuple:
                return f"({fields})"
            namespace[name := f"tuple_{len(namespace)}"] = tuple_type
            return f"{name}({fields})"
        dtype, _, dimensions = description.rstrip("]").partition("[")
        if dimensions:
            pointer = add_parameter(numba.types.CPointer(numba.from_dtype(np.dtype(dtype))))
            shape = "".join(f"{add_parameter(numba.int64)}, " for _ in range(int(dimensions)))
            return f"carray({pointer}, ({shape}))"
        name = add_parameter(numba.float64 if dtype == "float64" else numba.int64)
        return f"{name} != 0" if dtype == "bool" else name

    arguments = ", ".join(map(build_expression, signature))
    exec(f"def entry({', '.join(parameters)}): return function({arguments})", namespace)
    return numba.njit(namespace["entry"], **_OPTIONS | {"_nrt": True}), tuple(parameters.values())


def _isolate_function(llvm_ir: str, name: str) -> Any:
    """Return a module that exports only the function `name`, as `ENTRY_SYMBOL`."""
    module = llvm.parse_assembly(llvm_ir)
    module.link_in(llvm.parse_assembly(_DESTRUCTOR_STUB))
    for item in (*module.functions, *module.global_variables):
        if item.name == name:
            item.name = ENTRY_SYMBOL
        elif not item.is_declaration:
            item.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(_create_target_machine(), llvm.create_pipeline_tuning_options()))
    return module


def _create_target_machine(cpu: str = "", features: str = "") -> Any:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    if IS_DIRECTLY_LOADABLE:
        return target.create_target_machine(cpu, features, opt=3, reloc="pic", codemodel="small")
    # The relocation models that Numba uses with MCJIT.
    reloc = "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    return target.create_target_machine(cpu, features, opt=3, reloc=reloc, jit=True)
