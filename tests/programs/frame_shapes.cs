// Runs every shape of frame and stub that we know of, between marks for tests/tools/single_step.
#pragma warning disable CS0436
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

// Mono's libraries lack it.
namespace System.Runtime.CompilerServices { class SkipLocalsInitAttribute : Attribute { } }

interface IShape { int Corners(int scale); }
class Shape<T> : IShape { public virtual int Corners(int scale) => scale; }
class Square : Shape<int> { public override int Corners(int scale) => 4 * scale; }
struct Dot : IShape { public int Size; public int Corners(int scale) => Size; }
class Holder { public object Item; }

static unsafe class Frames
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    const MethodImplOptions AggressiveOptimization = (MethodImplOptions)512;
    const int SIGUSR1 = 10, SIGUSR2 = 12;

    static bool IsMono;

    delegate int Comparison(int* left, int* right);

    [DllImport("libc")] static extern int raise(int signal);
    [DllImport("libc")] static extern void qsort(int* items, IntPtr count, IntPtr size, Comparison compare);

    static void StepFromHere() => raise(SIGUSR2);
    static void StopStepping() => raise(SIGUSR1);

    [MethodImpl(Apart)] static int Leaf(int x) => x * 3;
    [MethodImpl(Apart)] static int TailJump(int x) => x > 2 ? Leaf(Leaf(x) + x) : x + Leaf(1);
    [MethodImpl(Apart)] static int TailThroughPointer(Func<int, int> next, int x) => next(Leaf(x) + x);
    [MethodImpl(Apart)] static int ThroughInterface(IShape shape) => shape.Corners(2) + 1;
    [MethodImpl(Apart)] static void Store(Holder holder) => holder.Item = holder;
    [MethodImpl(Apart)] static string NameOf<T>() => typeof(T).Name;

    [MethodImpl(Apart)]
    static long LooksLikeAnEpilogue(long x) =>
        x > 5 ? Leaf((int)x) + 0x0000C35D10C48348 : (Leaf(2) ^ 0xC35D) + 0x00C35D5B08C48348;

    [MethodImpl(Apart)]
    static int ManyRegisters(int a, int b, int c, int d, int e)
    {
        if (Leaf(a) > 10)
            return Leaf(b) + a + b + c + d + e;
        return Leaf(c) * a * b * c * d * e;
    }

    [MethodImpl(Apart)]
    static int Localloc(int count)
    {
        int* items = stackalloc int[count];
        items[count - 1] = Leaf(count);
        return items[count - 1] + Leaf(items[0]);
    }

    struct Pages { public fixed byte Bytes[20000]; }

    [MethodImpl(Apart), SkipLocalsInit]
    static int StackProbe(int index)
    {
        Pages pages;
        pages.Bytes[index] = 1;
        return Leaf(pages.Bytes[index]);
    }

    [MethodImpl(Apart)]
    static int Switch(int x)
    {
        switch (x) {
        case 0: return Leaf(1) + 1;
        case 1: return Leaf(2) + x;
        case 2: return 7;
        case 3: return Leaf(x) * x;
        default: return Leaf(5);
        }
    }

    [MethodImpl(Apart)]
    static int Funclets(Holder holder, bool byHardware)
    {
        // Mono runs a handler in its method's frame but on top of the stack: no shadow stack follows that.
        if (IsMono)
            return 0;
        int total = 0;
        try {
            try {
                if (!byHardware)
                    throw new InvalidOperationException();
                total += holder.Item.GetHashCode();
            } finally {
                StepFromHere();
                total += Leaf(1);
            }
        } catch (Exception) when (Filter(total)) {
            StepFromHere();
            total += Leaf(2);
        }
        StepFromHere();
        return total;
    }

    [MethodImpl(Apart)]
    static bool Filter(int total)
    {
        StepFromHere();
        return total >= 0;
    }

    [MethodImpl(Apart)]
    static long Replaced(int count)
    {
        long total = 0;
        for (int index = 0; index < count; index++)
            total += Leaf(index) + (index > 3 ? index : count);
        return total;
    }

    static int Compare(int* left, int* right)
    {
        StepFromHere();
        return *left - *right;
    }

    // With no loop and no call, this can be stopped for a collection only by hijacking its return.
    [MethodImpl(Apart | AggressiveOptimization)]
    static int Busy(int x) => Mix(Mix(Mix(Mix(Mix(Mix(Mix(Mix(x))))))));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Mix(int x) => (((x * x + 1) * x + 2) * x + 3) * x ^ x >> 3;

    static volatile bool hasCollected;

    static void WhileCollecting()
    {
        var collector = new Thread(() => {
            for (int count = 0; count < 20; count++) {
                Thread.Sleep(1);
                GC.Collect(0);
            }
            hasCollected = true;
        });
        collector.Start();
        StepFromHere();
        while (!hasCollected)
            Busy(1);
        StopStepping();
        collector.Join();
    }

    static long Everything(IShape[] shapes, Comparison compare, int round)
    {
        long total = TailJump(round) + TailJump(round + 3) + TailThroughPointer(Leaf, round);
        total += LooksLikeAnEpilogue(round) + LooksLikeAnEpilogue(9);
        total += ManyRegisters(1, 2, 3, 4, 5) + ManyRegisters(9, 2, 3, 4, 5);
        total += Localloc(3 + 40 * round) + StackProbe(round) + Switch(round) + Switch(round + 2);
        foreach (IShape shape in shapes)
            total += ThroughInterface(shape);
        Store(new Holder());
        total += NameOf<string>().Length + new List<string> { "a" }.IndexOf("b");
        total += Funclets(new Holder { Item = 1 }, byHardware: true);
        int* items = stackalloc int[] { 2, 1 };
        qsort(items, (IntPtr)2, (IntPtr)sizeof(int), compare);
        return total;
    }

    static void Main()
    {
        IsMono = Type.GetType("Mono.Runtime") != null;
        IShape[] shapes = { new Square(), new Square(), new Shape<string>(), new Dot(), new Shape<byte>() };
        for (int round = 0; round < 2; round++) {
            StepFromHere();
            Everything(shapes, Compare, round);
            Funclets(null, byHardware: round == 0);
            StopStepping();
        }

        // The quick code's hot methods now get their call counters, and the call sites their caches.
        Thread.Sleep(300);
        for (int count = 0; count < 400; count++)
            ThroughInterface(shapes[count % shapes.Length]);
        StepFromHere();
        Everything(shapes, Compare, 1);
        StopStepping();

        Replaced(100);
        StepFromHere();
        Replaced(10);
        StopStepping();
        WhileCollecting();
    }
}
