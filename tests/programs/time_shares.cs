// Three inlined loops and one real call. Prints the CPU time of each, as the kernel measured it.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Shares
{
    const int CLOCK_THREAD_CPUTIME_ID = 3;
    const int Unit = 8000000;

    struct Time { public long Seconds, Nanoseconds; }

    [DllImport("libc")] static extern int clock_gettime(int clock, out Time time);

    static readonly double[] Milliseconds = new double[5];
    static double last;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Charge(int account)
    {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, out Time time);
        double now = time.Seconds * 1e3 + time.Nanoseconds / 1e6;
        Milliseconds[account] += now - last;
        last = now;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Large(long state)
    {
        for (int count = 0; count < 5 * Unit; count++) state = state * state + 3; // the large loop
        return state;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Medium(long state)
    {
        for (int count = 0; count < 3 * Unit; count++) state = state * state + 5;
        return state;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Small(long state)
    {
        for (int count = 0; count < 2 * Unit; count++) state = state * state + 7;
        return state;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Outer(long state) => Small(state) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Apart(long state)
    {
        for (int count = 0; count < 2 * Unit; count++) state = state * state + 9;
        return state;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Round(long state)
    {
        Charge(4);
        state = Large(state);
        Charge(0);
        state = Medium(state);
        Charge(1);
        state = Outer(state);
        Charge(2);
        state = Apart(state); // the real call
        Charge(3);
        return state;
    }

    static void Main(string[] arguments)
    {
        long state = 1;
        for (int round = int.Parse(arguments[0]); round > 0; round--)
            state = Round(state);
        Console.Error.WriteLine("truth {0:F0} {1:F0} {2:F0} {3:F0}", Milliseconds[0], Milliseconds[1],
                                Milliseconds[2], Milliseconds[3]);
    }
}
