// Both kinds of receiver end in the same tail call, so only the field that it came from tells which
// ran. In a method of Told that field never changes. In one of Misled it has, since its class's
// constructor put the other kind there.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Trap
{
    const int SIGTRAP = 5;
    public static bool IsArmed;
    public static int Zero;

    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(NoInlining)] public static int Here() => IsArmed ? raise(SIGTRAP) : 0;
}

interface IRule { int Apply(); }

sealed class Left : IRule
{
    public int Apply() => Trap.Here();
}

sealed class Right : IRule
{
    public int Apply() => Trap.Here();
}

static class Calls
{
    public static int First() => Trap.Here();
    public static int Second() => Trap.Here();

    [MethodImpl(NoInlining)] public static int Through(IRule rule) => rule.Apply() + 1;
    [MethodImpl(NoInlining)] public static int Through(Func<int> call) => call() + 1;
}

static class Told
{
    static readonly IRule readonlyRule = new Right();
    static IRule[] rules = { new Left(), new Right(), new Left() };
    static IRule second = rules[1];
    static Func<int>[] calls = { Calls.Second, Calls.Second };

    [MethodImpl(NoInlining)] public static int ReadonlyField() => Calls.Through(readonlyRule) + 1;
    [MethodImpl(NoInlining)] public static int ItemAtAKnownIndex() => Calls.Through(rules[1]) + 1;
    [MethodImpl(NoInlining)] public static int FieldThatTookAnItem() => Calls.Through(second) + 1;
    [MethodImpl(NoInlining)] public static int AnyItem() => Calls.Through(calls[Trap.Zero]) + 1;
}

static class Misled
{
    static IRule assigned = new Left(), referenced = new Left(), twice = new Left();
    static readonly IRule[] stored = { new Left() }, lent = { new Left() }, mixed = { new Left(), new Right() };
    static readonly IRule[] shared = { new Left() }, alias = shared;
    static readonly IRule[] chosen = Trap.Zero == 0 ? Make() : new IRule[] { new Left() };
    static readonly IRule copied = stored[0];

    static Misled()
    {
        if (Trap.Zero == 0)
            twice = new Right();
    }

    static IRule[] Make() => new IRule[] { new Right() };
    static void Replace(ref IRule rule) => rule = new Right();

    public static void Change()
    {
        assigned = new Right();
        Replace(ref referenced);
        stored[0] = new Right();
        Array.Fill(lent, new Right());
        alias[0] = new Right();
    }

    [MethodImpl(NoInlining)] public static int ByAnAssignment() => Calls.Through(assigned) + 1;
    [MethodImpl(NoInlining)] public static int ByAReference() => Calls.Through(referenced) + 1;
    [MethodImpl(NoInlining)] public static int ByASecondStore() => Calls.Through(twice) + 1;
    [MethodImpl(NoInlining)] public static int ByAStoredItem() => Calls.Through(stored[0]) + 1;
    [MethodImpl(NoInlining)] public static int ByALentArray() => Calls.Through(lent[0]) + 1;
    [MethodImpl(NoInlining)] public static int ByAnAlias() => Calls.Through(shared[0]) + 1;
    [MethodImpl(NoInlining)] public static int ByAnotherArray() => Calls.Through(chosen[0]) + 1;
    [MethodImpl(NoInlining)] public static int ByAnUnknownIndex() => Calls.Through(mixed[Trap.Zero + 1]) + 1;
    [MethodImpl(NoInlining)] public static int ByAnItemThatWasCopied() => Calls.Through(copied) + 1;
}

static class Program
{
    static void Main()
    {
        // Every way must have been compiled.
        Calls.Through(new Left());
        Calls.Through(Calls.First);
        Misled.Change();
#if REFLECTS
        typeof(Told).GetField("second", (System.Reflection.BindingFlags)(-1)).SetValue(null, new Left());
#endif
        Trap.IsArmed = true;
        Told.ReadonlyField();
        Told.ItemAtAKnownIndex();
        Told.FieldThatTookAnItem();
        Told.AnyItem();
        Misled.ByAnAssignment();
        Misled.ByAReference();
        Misled.ByASecondStore();
        Misled.ByAStoredItem();
        Misled.ByALentArray();
        Misled.ByAnAlias();
        Misled.ByAnotherArray();
        Misled.ByAnUnknownIndex();
        Misled.ByAnItemThatWasCopied();
    }
}
