// Stops the debugger before an interface call, under two hardware exceptions, and while collecting.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

interface ICounted { int Count(); }
class One : ICounted { public int Value; public int Count() => 1; }
class Two : ICounted { public int Count() => 2; }

static class Awkward
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    const int SIGTRAP = 5;

    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(Apart)] static bool Stop() => raise(SIGTRAP) == 0;
    [MethodImpl(Apart)] static int Count(ICounted counted) => counted.Count() + 1;
    [MethodImpl(Apart)] static int Read(One one) => one.Value;

    // With no loop and no call, this can be stopped for a collection only by hijacking its return.
    [MethodImpl(Apart)] static int Busy(int x) => Mix(Mix(Mix(Mix(Mix(Mix(Mix(Mix(x))))))));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Mix(int x) => (((x * x + 1) * x + 2) * x + 3) * x ^ x >> 3;

    [MethodImpl(Apart)]
    static void Spin()
    {
        for (int state = 0;;)
            state = Busy(state);
    }

    static void Main()
    {
        var one = new One();
        Count(one);
        Count(one);
        Stop();
        Count(one);
        try { Read(null); } catch (NullReferenceException) when (Stop()) { }
        try { Count(null); } catch (NullReferenceException) when (Stop()) { }
        new Thread(() => {
            for (;; Thread.Sleep(1))
                GC.Collect(0);
        }).Start();
        Stop();
        Spin();
    }
}
