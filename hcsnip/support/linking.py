"""A quicker way to compile the functions that only kernels call.

Numba optimises each function together with all that it calls, and makes machine code of the lot.
That is repeated at every level of calls, though only the outermost copy ever runs. This compiler
stops at the intermediate code, so that the kernel at the top does the work once.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class _IntermediateCode(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class CalleeCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _IntermediateCode(context.codegen(), func.__qualname__)
        self.state.flags.no_compile = True
        compiled = super().compile_extra(func)

        def entry_point(*args: Any) -> None:
            raise TypeError(f"Only compiled code can call {func.__qualname__}.")

        # Callers look the code up by its entry point.
        context.insert_user_function(entry_point, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=entry_point)


class Callee(CPUDispatcher):
    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres
