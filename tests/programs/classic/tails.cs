using System.Runtime.CompilerServices;

static class Tails {
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Far(int x) => x + 1;

    [MethodImpl(MethodImplOptions.Synchronized)]
    public static int Guarded(int x) => Far(x + 2);

    public static int Forward(int x) => Far(x + 1);

    public static int Countdown(int x) {
        if (x <= 0)
            return 0;
        return Countdown(x - 1);
    }
}
