"""Programs with one huge method."""

from support.lens import Lens
from support.programs import Program

FRAME = """\
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
static class Program {
    static int left;
    [DllImport("libc.so.6")] static extern int raise(int signal);
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Count() { if (--left == 0) raise(5); }
    [MethodImpl(MethodImplOptions.AggressiveInlining)] static void Inner() => Count();
    [MethodImpl(MethodImplOptions.AggressiveInlining)] static void Outer() => Inner();
    static void Main(string[] arguments) { left = int.Parse(arguments[0]); Huge(left); }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Huge(int x) {
@
        return x;
    }
}
"""
FIRST_STATEMENT_LINE = FRAME.splitlines().index("@") + 1

# A statement that calls Count once, and how many of them make the method large.
SHAPES = {
    "instructions": ("x = (x * 31 + left) ^ (x >> 3); Count();", 10_000),  # 11 IL instructions each
    "inlinees": ("Outer();", 3_000),  # two inlinees each
}


def program(lens: Lens, shape: str, divisor: int = 1) -> Program:
    """Its argument is the number of the statement at which it stops."""
    statement, count = SHAPES[shape]
    source = FRAME.replace("@", "\n".join([statement] * (count // divisor)))
    return lens.compile(shape, sources={f"{shape}.cs": source})
