// Each scene has several calls of one method with equal arguments, and few marks to tell them apart.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class City { }

static class Scenes
{
    const int SIGTRAP = 5;
    static int total;
    static object kept;

    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(NoInlining)] static int Stop(int value) => value + raise(SIGTRAP);
    [MethodImpl(NoInlining)] static int Same(int value) => value;
    [MethodImpl(NoInlining)] static void Fail() => throw new InvalidOperationException();

    [MethodImpl(NoInlining)]
    public static void CasesOfASwitch(int value)
    {
        switch (Same(value) & 7) {
        case 0: total += Stop(value); break;
        case 1: total += Stop(value) * 12; break;
        case 2: total ^= Stop(value) + value; break;
        case 3: total -= Stop(value) * 3; break;
        case 4: total |= Stop(value); break;
        default: total &= Stop(value); break;
        }
    }

    [MethodImpl(NoInlining)]
    public static void CatchBeforeFinally(int value)
    {
        try {
            Fail();
        } catch (InvalidOperationException) {
            Stop(value);
        } finally {
            if (total == int.MinValue)
                Stop(value);
        }
    }

    [MethodImpl(NoInlining)]
    public static int BesideADeadFinally(int value)
    {
        if (((value - value) & 1) == 0)
            return Stop(value) + 1;
        try { total++; } finally { total += Stop(value); }
        return 0;
    }

    [MethodImpl(NoInlining)]
    public static int ByATypeTest<T>(int value)
    {
        if (((typeof(T) == typeof(string) ? 2 : 5) & 1) == 0)
            return Stop(value) + 1;
        return Stop(value) * 3;
    }

    [MethodImpl(NoInlining)]
    public static int ByANullTest<T>(T item, int value)
    {
        if ((item == null ? 0 : 3) % 2 == 0)
            return Stop(value) + 1;
        return Stop(value) * 3;
    }

    [MethodImpl(NoInlining)]
    public static int ByANullableThatIsNull<T>(T item, int value)
    {
        if ((item == null ? 0 : 3) % 2 == 0)
            return Stop(value) + 1;
        return Stop(value) * 3;
    }

    [MethodImpl(NoInlining)]
    public static int BySharedCode<T>(int value)
    {
        if (((typeof(T) == typeof(string) ? 2 : 5) & 1) == 0)
            return Stop(value) + 1;
        return Stop(value) * 3;
    }

    static City Build() => new City();
    static City Convert(object item) => (City)item;

    [MethodImpl(NoInlining)]
    public static void CastBesideAnAllocation(object item) => kept = total == int.MinValue ? Build() : Convert(item);
}

static class Program
{
    static void Main()
    {
        Scenes.CasesOfASwitch(2);
        Scenes.CatchBeforeFinally(1);
        Scenes.BesideADeadFinally(1);
        Scenes.ByATypeTest<long>(1);
        Scenes.ByANullTest(5, 1);
        Scenes.ByANullableThatIsNull<int?>(null, 1);
        Scenes.BySharedCode<string>(1);
        Scenes.CastBesideAnAllocation("no city");
    }
}
