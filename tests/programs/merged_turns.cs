// Loops that have the same statement before their first turn and at the end of each, as a reader of
// lines does. The JIT may keep only one of the two.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Reader
{
    const int TrapSignal = 5;
    int left = 3;

    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(NoInlining)]
    public int Next()
    {
        if (left > 1)
            raise(TrapSignal);
        return --left;
    }

    public int First() => Next();
    public int Later() => Next();
    public void Open() => Next();
    public void Advance() => Next();
    public int Left => left;
}

static class Loops
{
    static int sum, turns, divisor;
    static Reader shared;
    static int[] items;
    static object boxed;
    static string text;

    [MethodImpl(NoInlining)] static void Use(int value) => sum += value;

    [MethodImpl(NoInlining)]
    static void WithACall(Reader reader)
    {
        int item = reader.Next();
        while (item != 0) {
            Use(item);
            item = reader.Next();
        }
    }

    [MethodImpl(NoInlining)]
    static void WithNoCall(Reader reader)
    {
        int item = reader.Next();
        while (item != 0) {
            sum += item;
            item = reader.Next();
        }
    }

    [MethodImpl(NoInlining)]
    static void ThroughInlinees(Reader reader)
    {
        int item = reader.First();
        while (item != 0) {
            Use(item);
            item = reader.Later();
        }
    }

    [MethodImpl(NoInlining)]
    static void WithABreak(Reader reader)
    {
        Use(0);
        reader.Next();
        for (;;) {
            Use(1);
            if (++turns == 2)
                break;
            Use(2);
            reader.Next();
        }
    }

    [MethodImpl(NoInlining)]
    static void WithTwoCalls(Reader reader, Reader other)
    {
        other.Next();
        reader.Next();
        while (reader.Left > 1) {
            Use(2);
            other.Next();
            reader.Next();
        }
    }

    [MethodImpl(NoInlining)]
    static void WithNothingElse(Reader reader)
    {
        reader.Next();
        while (reader.Left > 1)
            reader.Next();
    }

    [MethodImpl(NoInlining)]
    static void ThroughInlinedStatements(Reader reader)
    {
        reader.Open();
        while (reader.Left > 1) {
            Use(2);
            reader.Advance();
        }
    }

    [MethodImpl(NoInlining)] static void Close() => (shared, items, divisor, boxed) = (null, new int[0], 0, 0);

    [MethodImpl(NoInlining)]
    static void WithALoad()
    {
        int left = shared.Left;
        while (left != 0) {
            Close();
            left = shared.Left;
        }
    }

    [MethodImpl(NoInlining)]
    static void WithAStore()
    {
        sum = shared.Left;
        for (;;) {
            Close();
            if (++turns == 100)
                break;
            sum = shared.Left;
        }
    }

    [MethodImpl(NoInlining)]
    static void WithARangeCheck()
    {
        sum = items[1];
        for (;;) {
            Close();
            if (++turns == 100)
                break;
            sum = items[1];
        }
    }

    [MethodImpl(NoInlining)]
    static void WithADivision()
    {
        sum = 100 / divisor;
        for (;;) {
            Close();
            if (++turns == 100)
                break;
            sum = 100 / divisor;
        }
    }

    [MethodImpl(NoInlining)]
    static void WithAnOverflow()
    {
        sum = checked(divisor - int.MaxValue - 2);
        for (;;) {
            Close();
            if (++turns == 100)
                break;
            sum = checked(divisor - int.MaxValue - 2);
        }
    }

    [MethodImpl(NoInlining)]
    static void WithACast()
    {
        text = (string)boxed;
        for (;;) {
            Close();
            if (++turns == 100)
                break;
            text = (string)boxed;
        }
    }

    static void FaultInEachTurn(Action loop)
    {
        for (int round = 0; round < 2; round++) {
            Close();
            if (round == 1)
                (shared, items, divisor, boxed) = (new Reader(), new int[2], 5, "");
            try { loop(); } catch (SystemException) { }
        }
    }

    static void Main()
    {
        WithACall(new Reader());
        WithNoCall(new Reader());
        ThroughInlinees(new Reader());
        WithABreak(new Reader());
        WithTwoCalls(new Reader(), new Reader());
        WithNothingElse(new Reader());
        ThroughInlinedStatements(new Reader());
        FaultInEachTurn(WithALoad);
        FaultInEachTurn(WithAStore);
        FaultInEachTurn(WithARangeCheck);
        FaultInEachTurn(WithADivision);
        FaultInEachTurn(WithAnOverflow);
        FaultInEachTurn(WithACast);
    }
}
