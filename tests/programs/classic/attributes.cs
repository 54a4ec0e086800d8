using System.Runtime.CompilerServices;

static class Attributes {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Kept(int x) => x;

    static int Scale(int x) => x * 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Scale(int x, int by) => x * by;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(int x) => Kept(x) + Scale(x) + Scale(x, 5) + 1;
}
