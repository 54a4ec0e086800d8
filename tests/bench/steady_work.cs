// calls: prints the process's CPU seconds for a warm loop of reflective calls.
// pauses: prints the share of a spinning thread's time that goes to short interruptions.
using System;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Steady
{
    const int CLOCK_PROCESS_CPUTIME_ID = 2;
    const double ShortestPause = 1e-6, LongestPause = 2e-4; // a longer one is another process's turn

    [DllImport("libc")] static extern int clock_gettime(int clock, long* time);

    static double CpuSeconds()
    {
        long* time = stackalloc long[2];
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, time);
        return time[0] + time[1] / 1e9;
    }

    public static int Add(int a, int b, int c, int d, int e, int f, int g, int h) =>
        a + b + c + d + e + f + g + h;

    static double Calls(int count)
    {
        MethodInfo method = typeof(Steady).GetMethod("Add");
        object[] arguments = { 1, 2, 3, 4, 5, 6, 7, 8 };
        double start = CpuSeconds();
        while (count-- > 0)
            method.Invoke(null, arguments);
        return CpuSeconds() - start;
    }

    // Under a stack of 32 KB, which the sampler has to copy.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Pauses(double seconds)
    {
        byte* ballast = stackalloc byte[32 << 10];
        double running = ballast[0], paused = 0;
        for (long last = Stopwatch.GetTimestamp(); running < seconds;) {
            long now = Stopwatch.GetTimestamp();
            double gap = (double)(now - last) / Stopwatch.Frequency;
            last = now;
            if (gap < ShortestPause)
                running += gap;
            else if (gap < LongestPause)
                paused += gap;
        }
        return paused / running;
    }

    static void Main(string[] arguments)
    {
        Func<double> work = () => arguments[0] == "calls" ? Calls(int.Parse(arguments[1])) : Pauses(1);
        work();
        Console.Error.WriteLine(work());
    }
}
