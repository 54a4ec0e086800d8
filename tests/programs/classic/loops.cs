using System.Runtime.CompilerServices;

static class Loops {
    static int Halve(int x) {
        while (x > 9)
            x >>= 1;
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(int x) => Halve(x) + 1;
}
