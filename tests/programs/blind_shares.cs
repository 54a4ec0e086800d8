// Time in user code, in the kernel, and under a deep stack. Prints each as the kernel measured it.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Blind
{
    const int CLOCK_THREAD_CPUTIME_ID = 3;
    const int Size = 100 << 10;

    [DllImport("libc")] static extern int clock_gettime(int clock, long* time);
    [DllImport("libc")] static extern int open(string path, int flags);
    [DllImport("libc")] static extern IntPtr read(int file, IntPtr buffer, IntPtr size);

    static readonly int Zeros = open("/dev/zero", 0);
    static readonly IntPtr Buffer = Marshal.AllocHGlobal(Size);

    static double Now()
    {
        long* time = stackalloc long[2];
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, time);
        return time[0] * 1e3 + time[1] / 1e6;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Spin(long state)
    {
        for (int count = 0; count < 1000000; count++) state = state * state + 3;
        return state;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Shallow() => Spin(1) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long InKernel()
    {
        long total = 0;
        for (int count = 0; count < 200; count++) total += (long)read(Zeros, Buffer, (IntPtr)Size);
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Deep()
    {
        byte* ballast = stackalloc byte[Size];
        return Spin(ballast[0]) + ballast[1];
    }

    static void Main()
    {
        Func<long>[] jobs = { Shallow, InKernel, Deep };
        var spent = new double[jobs.Length];
        for (int turn = 0; turn < 7 * jobs.Length; turn++) {
            double start = Now();
            while (Now() - start < 50)
                jobs[turn % jobs.Length]();
            spent[turn % jobs.Length] += Now() - start;
        }
        Console.Error.WriteLine("truth {0:F0} {1:F0} {2:F0}", spent[0], spent[1], spent[2]);
    }
}
