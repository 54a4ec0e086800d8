// Work that a sampler's signals could disturb. Usage: churn|waits SECONDS
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Sampled
{
    [DllImport("libc")] static extern int poll(IntPtr descriptors, IntPtr count, int milliseconds);
    [DllImport("libc")] static extern int usleep(int microseconds);

    static volatile bool isOver;
    static int mistakes;

    static void Expect(bool condition)
    {
        if (!condition)
            Interlocked.Increment(ref mistakes);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Spin(int count)
    {
        int state = 1;
        while (count-- > 0)
            state = state * state + 3;
        return state;
    }

    // Neither call is restarted after a signal handler, whatever its flags.
    static void Wait(int round)
    {
        Spin(20000 * (round % 50));
        Expect((round % 8 == 0 ? poll(IntPtr.Zero, IntPtr.Zero, 1) : usleep(50)) == 0);
    }

    static void Allocate(int round)
    {
        var items = new List<int[]>();
        for (int index = 0; index < 2000; index++)
            items.Add(new[] { index, round });
        for (int index = 0; index < items.Count; index++)
            Expect(items[index][0] == index && items[index][1] == round);
        if (round % 200 == 0)
            GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Fail(int depth, int kind, string missing)
    {
        if (depth > 0)
            return Fail(depth - 1, kind, missing) + 1;
        if (kind == 0)
            return missing.Length;
        return kind == 1 ? 7 / depth : throw new InvalidOperationException();
    }

    static void Throw(int round)
    {
        Type[] types = { typeof(NullReferenceException), typeof(DivideByZeroException), typeof(InvalidOperationException) };
        try {
            Fail(round % 20, round % 3, null);
            Expect(false);
        } catch (Exception error) {
            Expect(error.GetType() == types[round % 3]);
        } finally {
            Spin(1000);
        }
    }

    static void StartThread(int round)
    {
        var thread = new Thread(() => Spin(round % 30 * 500000));
        thread.Start();
        thread.Join();
    }

    static void Emit(int round)
    {
        var method = new DynamicMethod("Emitted", typeof(int), Type.EmptyTypes);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldc_I4, round);
        code.Emit(OpCodes.Ret);
        Expect(((Func<int>)method.CreateDelegate(typeof(Func<int>)))() == round);
        Spin(3000000);
    }

    static void Main(string[] arguments)
    {
        Action<int>[] jobs = arguments[0] == "waits"
            ? new Action<int>[] { Wait, Wait }
            : new Action<int>[] { Allocate, Allocate, Allocate, Throw, Throw, Throw, StartThread, Emit };
        var threads = new List<Thread>();
        foreach (Action<int> job in jobs)
            threads.Add(new Thread(() => {
                for (int round = 0; !isOver; round++)
                    job(round);
            }));
        threads.ForEach(thread => thread.Start());
        Console.Error.WriteLine("started");
        Thread.Sleep(1000 * int.Parse(arguments[1]));
        isOver = true;
        threads.ForEach(thread => thread.Join());
        Console.Error.WriteLine("mistakes " + mistakes);
    }
}
