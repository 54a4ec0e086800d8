// Calls Stop with the message of the exception that is current there: "" for none, and "?" where
// Mono does not keep it.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Stop(string expected)
    {
        Console.WriteLine("expect <" + expected + ">");
        return Stopped();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Stopped() { return true; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail(string message) { throw new FormatException(message); }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Inlined() { Stop("outer"); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Nested()
    {
        try { Fail("outer"); } catch (FormatException) { Inlined();
            try { Stop("outer"); Fail("inner"); } catch (Exception) when (Stop("inner")) { GC.Collect(); Stop("inner"); }
            try { Stop("outer"); } finally { Stop("outer"); }
            try { try { Fail("passing"); } finally { Stop("?"); } } catch { Stop("passing"); }
            Stop("outer"); } Stop("");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Jumps(int[] items, int count)
    {
        for (int index = 0; index < count; index++)
            try { Fail("stale " + items[index]); } catch { Stop("?"); }
    }

    static void Main()
    {
        Nested();
        Jumps(new int[1], 2);
        foreach (string message in new[] { "first", "second" })
            try { Fail(message); }
            catch (FormatException) {
                Console.WriteLine(message); // the first statement
            }
    }
}
