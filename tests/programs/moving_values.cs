// Values that an optimizing JIT moves about. A variable whose name is v and a number only ever
// holds that number. Of the others, `Check` prints what is true as "EXPRESSION => TEXT", and stops.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Pair { public long A, B; }
struct Wide { public long A, B, C, D, E, F; }
struct Small { public int A; }

class Moving
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;
    static bool stops;
    static long sink;
    long field = 1;

    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(Kept)]
    static void Check(string expression, long value)
    {
        Console.WriteLine(expression + " => " + value);
        if (stops) raise(5);
    }

    // Overwrites the registers in which arguments travel.
    [MethodImpl(Kept)] static long Same(long value) => Mix(-1, -2, -3, -4, -5, -6, -7.5, -8.5) + value;
    [MethodImpl(Kept)]
    static long Mix(long a, long b, long c, long d, long e, long f, double g, double h) =>
        a + b + c + d + e + f + (long)(g + h) + 37;

    [MethodImpl(Kept)]
    static long Shuffle(long v11, int v12, long v13, string v14, long v15, short v16, long v17,
                        double v18, float v19, int v20)
    {
        long v24 = Same(v11 + v13);
        sink += Mix(v15, v17, v11, v12, v16, v13, v19, v18);
        double v37 = Same((long)(v18 + v19));
        sink += Rotate(v15, v11, v13) + v14.Length;
        return v24 + v20 + v12 + (long)(v37 * v37) + v24;
    }

    [MethodImpl(Kept)] static long Rotate(long v15, long v11, long v13) => Leaf(v13, v15, v11) + 1;
    [MethodImpl(Kept)] static long Leaf(long v13, long v15, long v11) => (v13 << (int)v11) / v15;
    [MethodImpl(Kept)] static double Floats(double v31, double v32, float v33) => v31 * v32 - v33 * v31;

    [MethodImpl(Kept)]
    long Branches(int v41, long v42)
    {
        long v83 = Same(v41 + v42);
        for (int turn = 0; turn < 3; turn++)
        {
            if (turn == 1) { long v84 = Same(v83 + field); sink += Same(v84) + v84; continue; }
            if (sink == -1) return v42;
            long v125 = Same(v83 + v42);
            sink += v125 * v125;
        }
        return v41;
    }

    [MethodImpl(Kept)]
    static long Handlers(long v51, string v52)
    {
        long v102 = Same(v51 + v51);
        try { long v103 = Same(v102 + 1); sink += Same(v103) + v103; }
        finally { sink += Same(v51); sink += Same(v102) + v52.Length; sink += Same(sink) & 1; }
        return v102;
    }

    [MethodImpl(Kept)]
    static unsafe long Allocates(int v61, long v62)
    {
        long* cells = stackalloc long[v61 - 58];
        cells[1] = Same(v62);
        return Same(cells[1]) + v61 + v62;
    }

    [MethodImpl(Kept)] static Wide MakeWide(long a) => new Wide { A = a, B = a + 1, F = a + 5 };
    [MethodImpl(Kept)] static void TakeWide(Wide wide) => sink += wide.A + wide.F;
    [MethodImpl(Kept)] static void Expose(ref Wide wide) => wide.C = 77;

    [MethodImpl(Kept)]
    static void Structs(Pair pair, Wide given, Small small)
    {
        Wide made = MakeWide(10), exposed = MakeWide(20);
        Expose(ref exposed);
        for (int turn = 0; turn < 2; turn++)
        {
            for (int inner = 0; inner < 50; inner++)
            {
                made.A += made.B; given.A += given.F; pair.A += pair.B; small.A += 3; exposed.A++;
            }
            Check("made.A", made.A); Check("given.A", given.A); Check("pair.A", pair.A);
            Check("small.A", small.A); Check("exposed.A", exposed.A);
        }
        TakeWide(made); TakeWide(given); TakeWide(exposed);
    }

    [MethodImpl(Kept)]
    static void Changes(long count, int[] items)
    {
        long total = 0;
        for (int index = 0; index < items.Length; index++)
        {
            total += items[index]; count--;
            Check("total", total); Check("count", count); Check("index", index);
        }
        try { count = Same(count) * 2; Check("count", count); throw new ArgumentException(); }
        catch (ArgumentException) { count++; Check("count", count); Check("total", total); }
        Check("count", count);
    }

    // Long enough for on-stack replacement.
    [MethodImpl(Kept)]
    static void Loops(long limit, Wide given)
    {
        long total = 0, kept = Same(99);
        Wide made = MakeWide(1);
        for (long step = 0; step < limit; step++)
        {
            total += step; made.A += 2; given.A += 3;
            if (step != limit - 2) continue;
            Check("total", total); Check("step", step); Check("limit", limit); Check("kept", kept);
            Check("made.A", made.A); Check("given.A", given.A);
        }
        TakeWide(made); TakeWide(given);
    }

    [MethodImpl(Kept)]
    static void Walk()
    {
        sink += Shuffle(11, 12, 13, "14", 15, 16, 17, 18, 19, 20) + (long)Floats(31, 32, 33);
        sink += new Moving().Branches(41, 42) + Handlers(51, "52") + Allocates(61, 62);
    }

    static void Main(string[] arguments)
    {
        Walk();
        if (arguments[0] == "walk") { raise(5); Walk(); return; }
        stops = arguments[0] == "stops";
        Structs(new Pair { A = 1, B = 2 }, MakeWide(30), new Small { A = 4 });
        Changes(40, new[] { 5, 6 });
        Loops(300000, MakeWide(2));
    }
}
