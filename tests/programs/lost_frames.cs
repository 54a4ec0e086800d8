// Each method of Scene loses frames in its own way when optimized, and then stops in Trap.Here.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Trap
{
    const int SIGTRAP = 5;
    public static bool IsArmed = true;
    public static int Sink;

    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(NoInlining)]
    public static int Here()
    {
        if (IsArmed)
            raise(SIGTRAP);
        return Sink;
    }
}

static class Stock
{
    [MethodImpl(AggressiveInlining)]
    public static int Take(int count)
    {
        if (count > 9)
            Trap.Here();
        return count - 1;
    }

    [MethodImpl(AggressiveInlining)]
    public static int Reserve(int count) => Take(count + 2) * 3;
}

class Account
{
    public int Audit;

    [MethodImpl(AggressiveInlining)]
    public Account()
    {
        Audit = Trap.Here();
    }
}

sealed class Savings : Account
{
    [MethodImpl(AggressiveInlining)]
    public Savings() : base() { }
}

sealed class Signal : INotifyCompletion
{
    public Action Resume;
    public Signal GetAwaiter() => this;
    public bool IsCompleted => false;
    public void GetResult() { }
    public void OnCompleted(Action action) => Resume = action;
}

static class Batch
{
    static IEnumerable<int> Sizes(Func<int, int> weigh)
    {
        yield return weigh(8) + 1;
    }

    public static async Task Pack(Signal signal, int extra)
    {
        await signal;
        foreach (int size in Sizes(each => Stock.Reserve(each + extra) + 1))
            Trap.Sink += size;
    }
}

interface IPolicy { int Apply(int value); }

sealed class Strict : IPolicy
{
    public int Apply(int value) => Stock.Take(value) + 1;
}

sealed class Lax : IPolicy
{
    public int Apply(int value) => value;
}

abstract class Route { public abstract int Follow(int value); }

sealed class Detour : Route
{
    public override int Follow(int value) => Tails.PastOverride(value + 1);
}

sealed class Straight : Route
{
    [MethodImpl(NoInlining)]
    public override int Follow(int value) => Trap.Here() + value;
}

// A NoInlining method makes no tail call, so those that should are kept out of line by a catch.
static class Tails
{
    public static int First(int value)
    {
        try { Trap.Sink++; } catch { }
        return Inlined(value + 1);
    }

    [MethodImpl(AggressiveInlining)] static int Inlined(int value) => Second(value * 2);

    static int Second(int value)
    {
        try { Trap.Sink++; } catch { }
        return Last(value - 3);
    }

    [MethodImpl(NoInlining)] static int Last(int value) => Trap.Here() + value;

    public static int Fork(int value)
    {
        try { Trap.Sink++; } catch { }
        if (value > 0)
            return Left(value);
        return Right(value);
    }

    static int Left(int value)
    {
        try { Trap.Sink++; } catch { }
        return Joined(value + 1);
    }

    static int Right(int value)
    {
        try { Trap.Sink++; } catch { }
        return Joined(value + 2);
    }

    [MethodImpl(NoInlining)] static int Joined(int value) => value > 0 ? Trap.Here() + 1 : 0;

    public static int Ping(int depth)
    {
        try { Trap.Sink++; } catch { }
        if (depth == 0)
            return Trap.Here() + 1;
        return Pong(depth - 1);
    }

    static int Pong(int depth)
    {
        try { Trap.Sink++; } catch { }
        return Ping(depth);
    }

    public static int Countdown(int depth)
    {
        try { Trap.Sink++; } catch { }
        if (depth == 0)
            return Trap.Here() + 2;
        return Countdown(depth - 1);
    }

    [MethodImpl(NoInlining)] public static int PastOverride(int value) => Trap.Here() + value;

    public static int Forward(int value)
    {
        try { Trap.Sink++; } catch { }
        return PastDelegate(value + 1);
    }

    [MethodImpl(NoInlining)] static int PastDelegate(int value) => Trap.Here() + value;
    [MethodImpl(NoInlining)] public static int Target(int value) => Trap.Here() + value;

    public static int NeverADelegate(int value)
    {
        try { Trap.Sink++; } catch { }
        return Target(value + 1);
    }

    [MethodImpl(NoInlining)] public static int Call(Func<int, int> call) => call(1) + 1;
    [MethodImpl(NoInlining)] public static int Call(Route route) => route.Follow(1) + 1;
}

static class Handlers
{
    [MethodImpl(NoInlining)] public static int Fail() => throw new InvalidOperationException();

    [MethodImpl(NoInlining)]
    public static int CatchOutermost(int depth)
    {
        try
        {
            return (depth == 0 ? Fail() : CatchOutermost(depth - 1)) + 1;
        }
        catch (InvalidOperationException) when (depth == 2)
        {
            return Stock.Reserve(8);
        }
    }

    [MethodImpl(NoInlining)] public static int Apply(IPolicy policy, int value) => policy.Apply(value) + 1;
}

static class Scene
{
    static int ten = 10;

    [MethodImpl(NoInlining)]
    static void SecondInlinedCopy()
    {
        Trap.Sink += Stock.Reserve(ten - 9);
        Trap.Sink += Stock.Reserve(ten);
    }

    [MethodImpl(NoInlining)] static void BaseConstructor() => Trap.Sink += new Savings().Audit;

    [MethodImpl(NoInlining)]
    static void AsyncIteratorLambda()
    {
        var signal = new Signal();
        Task packing = Batch.Pack(signal, 1);
        signal.Resume();
        packing.Wait();
    }

    [MethodImpl(NoInlining)] static void TailChain() => Trap.Sink += Tails.First(1);

    [MethodImpl(NoInlining)]
    static void TwoTailPaths()
    {
        Trap.Sink += Tails.Fork(ten - 19);
        Trap.Sink += Tails.Fork(ten - 9);
    }

    [MethodImpl(NoInlining)] static void TailCycle() => Trap.Sink += Tails.Ping(ten - 9);
    [MethodImpl(NoInlining)] static void RecursionAsLoop() => Trap.Sink += Tails.Countdown(ten - 9);
    [MethodImpl(NoInlining)] static void TailBehindOverride() => Trap.Sink += Tails.Call(new Detour());
    [MethodImpl(NoInlining)] static void PlainOverride() => Trap.Sink += Tails.Call(new Straight());
    [MethodImpl(NoInlining)] static void TailBehindDelegate() => Trap.Sink += Tails.Call(Tails.Forward);

    [MethodImpl(NoInlining)]
    static void PlainDelegate()
    {
        Trap.IsArmed = false;
        Trap.Sink += Tails.NeverADelegate(1);
        Trap.IsArmed = true;
        Trap.Sink += Tails.Call(Tails.Target);
    }

    [MethodImpl(NoInlining)] static void CatchUnderRecursion() => Trap.Sink += Handlers.CatchOutermost(2);

    [MethodImpl(NoInlining)]
    static void FinallyDuringThrow()
    {
        try
        {
            try { Handlers.Fail(); }
            finally { Stock.Take(ten); }
        }
        catch (InvalidOperationException) { }
    }

    [MethodImpl(NoInlining)]
    static void OnStackReplacement()
    {
        for (int turn = 0; turn <= 100000; turn++)
            Trap.Sink += Stock.Take(turn / 10000);
    }

    [MethodImpl(NoInlining)]
    static void GuardedInterfaceCall()
    {
        GC.KeepAlive(new Lax());
        IPolicy policy = new Strict();
        for (int round = 0; round < 8; round++)
        {
            for (int call = 0; call < 100; call++)
                Trap.Sink += Handlers.Apply(policy, call & 7);
            Thread.Sleep(30);
        }
        Trap.Sink += Handlers.Apply(policy, ten);
    }

    static void Main()
    {
        SecondInlinedCopy();
        BaseConstructor();
        AsyncIteratorLambda();
        TailChain();
        TwoTailPaths();
        TailCycle();
        RecursionAsLoop();
        TailBehindOverride();
        PlainOverride();
        TailBehindDelegate();
        PlainDelegate();
        CatchUnderRecursion();
        FinallyDuringThrow();
        OnStackReplacement();
        GuardedInterfaceCall();
    }
}
