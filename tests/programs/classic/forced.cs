using System;
using System.Runtime.CompilerServices;

// AggressiveInlining that the JIT does not grant.
static class Forced {
    const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;

    [MethodImpl(Inline | MethodImplOptions.Synchronized)]
    static int Locked(int x) => x;

    [MethodImpl(Inline)]
    static unsafe int Scratch(int length) {
        int* cells = stackalloc int[length];
        return cells[0];
    }

    [MethodImpl(Inline)]
    static int Triangle(int x) => x == 0 ? 0 : x + Triangle(x - 1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(int x) {
        int sum = Locked(x);
        sum += Scratch(x);
        sum += Triangle(x);
        return sum;
    }

    [MethodImpl(Inline)]
    static int Stir(int x) {
        x = (x * 1001 ^ 7001) + (x * 1002 ^ 7002) + (x * 1003 ^ 7003) + (x * 1004 ^ 7004);
        x = (x * 1005 ^ 7005) + (x * 1006 ^ 7006) + (x * 1007 ^ 7007) + (x * 1008 ^ 7008);
        x = (x * 1009 ^ 7009) + (x * 1010 ^ 7010) + (x * 1011 ^ 7011) + (x * 1012 ^ 7012);
        return x;
    }

    static int Stir2(int x) => Stir(Stir(x));
    static int Stir4(int x) => Stir2(Stir2(x));
    [MethodImpl(Inline)]
    static int Stir16(int x) => Stir4(Stir4(Stir4(Stir4(x))));

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Small(int x) => Stir16(x) + 1;
}
