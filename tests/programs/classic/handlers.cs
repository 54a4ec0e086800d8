using System;
using System.Runtime.CompilerServices;

static class Handlers {
    static int calls;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Catches(int x) {
        try {
            return 100 / x;
        } catch (DivideByZeroException) {
            return 0;
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int CleansUp(int x) {
        try {
            return 100 / x;
        } finally {
            calls++;
        }
    }

    static void Fail() => throw new ArgumentException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(int x) {
        if (x < 0)
            Fail();
        x += Catches(x);
        x += CleansUp(x);
        return x;
    }
}
