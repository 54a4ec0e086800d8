using System;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Leaf() => Environment.TickCount;

    static int Inlined() => Leaf() & 1;

    static void Main() => Console.WriteLine(Inlined());
}
