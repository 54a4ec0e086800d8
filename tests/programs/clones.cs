// Lines that the JIT repeats or scatters. The comment on each says how often it runs.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Loom
{
    static int total;

    [MethodImpl(NoInlining)] static void Note(int value) => total += value;

    [MethodImpl(NoInlining)]
    static void Check(int value)
    {
        if (value < 0)
            throw new ArgumentException();
    }

    [MethodImpl(NoInlining)]
    static void Guard(int value)
    {
        try
        {
            Check(value);
        }
        finally
        {
            Note(value); // 3, in a finally block
            total++; // 3, later in a finally block
        }
    }

    [MethodImpl(NoInlining)]
    static int Sum(int[] items, int count)
    {
        int sum = 0;
        for (int index = 0; index < count; index++)
        {
            sum += items[index]; // 9, in a loop that is cloned for its range check
            Note(sum); // 8, a call in that loop
        }
        return sum;
    }

    [MethodImpl(NoInlining)]
    static void Unrolled()
    {
        for (int turn = 0; turn < 3; turn++)
            Note(turn); // 3, in a loop that is unrolled
    }

    [MethodImpl(NoInlining)]
    static void Drain(int left)
    {
        while (left > total % 2 * 0) // 6, a condition that is repeated before its loop
            Note(left--); // 4, its body
    }

    [MethodImpl(NoInlining)]
    static int Pick(bool isLeft, int value)
    {
        int chosen;
        if (isLeft)
            chosen = value * 3;
        else
            chosen = value + 7;
        return chosen + total; // 2, a return that is copied into both branches
    }

    [MethodImpl(NoInlining)]
    static void Count(int limit)
    {
        for (int turn = 0; // 1, the start of a for statement
             turn < limit; // 4, its condition
             turn++) // 3, its step
            Note(turn);
    }

    [MethodImpl(AggressiveInlining)]
    static int Scale(int value)
    {
        return checked((value & 255) * total); // 3, whose only code of its own throws
    }

    [MethodImpl(NoInlining)]
    static int Descend(int depth, int value)
    {
        if (depth == 0)
            return Echo(Math.Max(depth, value)) + value; // 1, which begins in the framework
        return depth + Descend(depth - 1, value); // 2, which comes first in the code
    }

    [MethodImpl(NoInlining)] static int Echo(int value) { return value; }

    [MethodImpl(NoInlining)]
    static void Weave(int value)
    {
        total += Scale(value * 11);
    }

    [MethodImpl(NoInlining)]
    static void Skip(int value)
    {
        if (Echo(value) * 0 > 0)
            Note(1); // 0, whose code is gone
        Note(2);
    }

    static readonly int[] widths = { 3 };

    [MethodImpl(NoInlining)]
    static void Shift(int value)
    {
        value += Echo(Demand(value));
        value += Echo(value); // 1, into which the line before may be moved
        Note(value);
    }

    [MethodImpl(NoInlining)] static int Demand(int value) { return widths[value]; }

    static void Main()
    {
        Guard(1);
        Guard(2);
        try { Guard(-1); } catch (ArgumentException) { }
        Note(Sum(new[] { 1, 2, 3, 4, 5 }, 5));
        try { Sum(new[] { 1, 2, 3 }, 4); } catch (IndexOutOfRangeException) { }
        Unrolled();
        Drain(4);
        Drain(0);
        Note(Pick(true, 1) + Pick(false, 2));
        Count(3);
        Note(Descend(2, 5));
        Skip(1);
        Shift(0);
        try { Shift(1); } catch (IndexOutOfRangeException) { }
        Weave(1);
        Weave(2);
        Weave(3);
    }
}
