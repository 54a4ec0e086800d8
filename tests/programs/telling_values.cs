// The code alone leaves each of these stacks open. In a method of Told, some value settles it. In a
// method of Misled, the value that is there at the stop would settle it wrongly.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Trap
{
    const int SIGTRAP = 5;
    public static bool IsArmed;
    public static int Sink;
    public static int One = 1;

    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(NoInlining)]
    public static int Here(int shown)
    {
        if (IsArmed)
            raise(SIGTRAP);
        return shown + Sink;
    }

    [MethodImpl(NoInlining)] public static int Blind() => Here(0) + 1;
}

// A NoInlining method makes no tail call, so those that should are kept out of line by a catch.
static class Tails
{
    public static int Countdown(int depth)
    {
        try { Trap.Sink++; } catch { }
        if (depth == 0)
            return Trap.Blind() + 2;
        return Countdown(depth - 1);
    }

    public static int Fork(int value)
    {
        try { Trap.Sink++; } catch { }
        if (value % 2 == 0)
            return Even(value);
        return Odd(value);
    }

    public static int ForkBlindly(int value)
    {
        try { Trap.Sink++; } catch { }
        if (value % 2 == 0)
            return Even(7);
        return Odd(7);
    }

    public static int BumpAndFork(int value, ref int other)
    {
        try { other++; } catch { }
        if (value % 2 == 0)
            return Even(7);
        return Odd(7);
    }

    static int Even(int value)
    {
        try { Trap.Sink++; } catch { }
        return Trap.Here(value);
    }

    static int Odd(int value)
    {
        try { Trap.Sink++; } catch { }
        return Trap.Here(value);
    }

    [MethodImpl(NoInlining)] public static int Call(Func<int, int> call) => call(0) + 1;
    [MethodImpl(NoInlining)] public static void Bump(ref int value) => value++;
}

interface IStore { int Load(); }

class Disk : IStore
{
    [MethodImpl(NoInlining)] public virtual int Load() => Trap.Blind() + GetHashCode();
}

sealed class Mirror : Disk
{
    public override int Load() => base.Load();
}

sealed class Tape : IStore
{
    [MethodImpl(NoInlining)] public int Load() => Trap.Blind() + GetHashCode();
}

delegate int Loader();

sealed class Cache : IStore
{
    readonly IStore inner;
    public Cache(IStore inner) => this.inner = inner;
    public int Load() => inner.Load();
}

sealed class Desk
{
    readonly IStore fixedStore;
    public IStore Store;

    [MethodImpl(NoInlining)] public Desk(IStore store) => Store = fixedStore = store;
    [MethodImpl(NoInlining)] public int LoadFixed() => fixedStore.Load() + GetHashCode();
    [MethodImpl(NoInlining)] public int LoadAny() => Store.Load() + GetHashCode();
}

sealed class Switch : IStore
{
    public Desk Desk;
    public IStore Next;

    public int Load()
    {
        Desk.Store = Next;
        return Next.Load();
    }
}

static class Told
{
    [MethodImpl(NoInlining)] public static int TurnsByAConstant() => Tails.Countdown(5) + 1;

    [MethodImpl(NoInlining)]
    public static int TurnsByAVariable()
    {
        int depth = Trap.One * 7;
        return Tails.Countdown(depth & 3) + depth;
    }

    [MethodImpl(AggressiveInlining)]
    static int CountdownFrom(int seed)
    {
        Tails.Bump(ref Trap.Sink);
        return Tails.Countdown(seed & 3);
    }

    [MethodImpl(NoInlining)] public static int TurnsByALeftoverRegister() => CountdownFrom(Trap.One * 7) + 1;

    static Func<int> viaLambda = () => new Tape().Load();
    [MethodImpl(NoInlining)] public static int LambdaAsTheOnlyWay() => viaLambda() + 1;

    [MethodImpl(NoInlining)] public static int PathByTheCalleesArgument() => Tails.Fork(Trap.One) + 1;

    static Disk disk = new Mirror();
    [MethodImpl(NoInlining)] public static int OverrideByTheReceiver() => disk.Load() + 1;

    [MethodImpl(NoInlining)]
    public static int DecoratorsByReadonlyFields() => new Desk(new Cache(new Cache(new Disk()))).LoadFixed() + 1;

    [MethodImpl(NoInlining)]
    public static int LambdaByItsOrigin()
    {
        if (!Trap.IsArmed)
            Tails.Call(other => Trap.Here(other));
        return Tails.Call(value => Trap.Here(value)) + 1;
    }
}

static class Misled
{
    [MethodImpl(NoInlining)]
    public static int ByALaterAssignment()
    {
        int value = Trap.One;
        return Tails.ForkBlindly(value++) + value;
    }

    [MethodImpl(NoInlining)]
    public static int ByAnAssignmentThroughAReference()
    {
        int value = 2;
        Tails.Bump(ref value);
        return Tails.ForkBlindly(value) + 1;
    }

    [MethodImpl(NoInlining)]
    public static int ByASlotThatTheCalleeChanged()
    {
        int value = Trap.One;
        Tails.Bump(ref value);
        return Tails.BumpAndFork(value, ref value) + 1;
    }

    static Loader viaLambda = () => new Tape().Load(), straight = ((IStore)new Tape()).Load;
    [MethodImpl(NoInlining)]
    public static int ByALambdaThatDidNotRun() => (Trap.IsArmed ? straight : viaLambda)() + 1;

    [MethodImpl(NoInlining)]
    public static int ByAnAssignmentInAFinallyBlock()
    {
        int value = 2;
        try { Trap.Sink++; } finally { value++; }
        return Tails.ForkBlindly(value) + 1;
    }

    [MethodImpl(NoInlining)]
    public static int ByAnEarlierTurnOfALoop()
    {
        int value = 0;
        for (int turn = 0; turn < Trap.One + 5; turn++)
        {
            if (turn == Trap.One)
                return Tails.ForkBlindly(value) + turn;
            if (turn == 0)
                value = 1;
        }
        return 0;
    }

    [MethodImpl(NoInlining)] public static int ByACapturedArgument() => Capture(Trap.One) + 1;

    [MethodImpl(NoInlining)]
    static int Capture(int value)
    {
        [MethodImpl(NoInlining)] int Take() => value++;
        return Tails.ForkBlindly(Take()) + value;
    }

    [MethodImpl(NoInlining)]
    public static int ByAFieldThatChanged()
    {
        var change = new Switch { Next = new Disk() };
        change.Desk = new Desk(change);
        return change.Desk.LoadAny() + 1;
    }

    [MethodImpl(NoInlining)]
    public static int ByTheCompilersOwnMerging()
    {
        if (Trap.One == 2)
            return Trap.Blind() + 1;
        return Trap.Blind() + 1;
    }
}

static class Program
{
    static void Main()
    {
        // Both ways of each fork must have been compiled.
        Tails.Fork(0);
        for (int round = 0; round < 2; round++)
        {
            Trap.IsArmed = round == 1;
            Told.TurnsByAConstant();
            Told.TurnsByAVariable();
            Told.PathByTheCalleesArgument();
            Told.OverrideByTheReceiver();
            Told.DecoratorsByReadonlyFields();
            Told.LambdaByItsOrigin();
            Told.TurnsByALeftoverRegister();
            Told.LambdaAsTheOnlyWay();
            Misled.ByASlotThatTheCalleeChanged();
            Misled.ByALambdaThatDidNotRun();
            Misled.ByALaterAssignment();
            Misled.ByAnAssignmentThroughAReference();
            Misled.ByAnAssignmentInAFinallyBlock();
            Misled.ByAnEarlierTurnOfALoop();
            Misled.ByACapturedArgument();
            Misled.ByAFieldThatChanged();
            Misled.ByTheCompilersOwnMerging();
        }
    }
}
