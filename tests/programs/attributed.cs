// Code that the JIT's statement map misdescribes. Each scene stops once in Probe.Hit, or faults.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Probe {
    [DllImport("libc.so.6")]
    static extern int raise(int signal);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Hit(int x) {
        if (x == Scenes.Wanted)
            raise(5);
        return x + 1;
    }
}

sealed class Box {
    public Box Next;
    public int Parts;
    public int[] Items;
    public int Share(int x) => x / Parts; // share
    public int Item(int index) => Items[index]; // item
}

static class Scenes {
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;
    public static int Wanted, Sink;
    static Box first, second;

    static int Triple(int x) => Probe.Hit(x) * 3; // triple
    static int Left(int x) => Triple(x) + 7; // left
    static int Right(int x) => Triple(x + 5) + 9; // right

    [MethodImpl(Apart)]
    static int OneExpression(int x) => Left(x) - Right(x); // one expression

    [MethodImpl(Apart)]
    static int InLoop(int x) {
        int sum = 0;
        for (int turn = 0; turn < x; turn++)
            sum += Right(turn) ^ Left(turn + 100); // in loop
        return sum;
    }

    [MethodImpl(Apart)]
    static int Moved(int x) {
        int early = Probe.Hit(x); // moved
        return early + Sink;
    }

    [MethodImpl(Apart)]
    static void Merged(int x) {
        if (Sink == int.MinValue) {
            Sink += x;
            Probe.Hit(x); // merged first
        } else {
            Sink *= x;
            Probe.Hit(x); // merged second
        }
        Sink++;
    }

    [MethodImpl(Inline)]
    static int Masked(int mask, int x) {
        int bits = mask & 2;
        if (bits == 0) {
            Sink++;
            return Probe.Hit(x) + 1;
        }
        return Probe.Hit(x) + 1; // masked
    }

    [MethodImpl(Apart)]
    static int BesideDeadCode(int x) => Masked(6, x) * 2; // beside dead code

    [MethodImpl(Apart)]
    static int InFinally(int x) {
        try {
            Probe.Hit(x);
            throw new InvalidOperationException();
        } finally {
            Sink = Triple(x + 1); // in finally
        }
    }

    [MethodImpl(Apart)]
    static int Divide(Box box, int x) => box.Share(x) + 1; // divide

    static Box NextOf(Box box) => box.Next; // next of

    [MethodImpl(Apart)]
    static bool TwoStatics() => first.Next == NextOf(second); // two statics

    [MethodImpl(Apart)]
    static int OneCheck(Box box) => box.Item(Sink) + 1; // one check

    [MethodImpl(Apart)]
    static int TwoChecks(Box box, int[] other) {
        Sink += other[1];
        return box.Item(2) + 1; // two checks
    }

    [MethodImpl(Apart)]
    static int MergedPair(Box box, int x) {
        box.Parts = Probe.Hit(x);
        if (x > 3)
            return Probe.Hit(box.Parts) + Probe.Hit(x); // first pair
        Sink = x;
        return Probe.Hit(box.Parts) + Probe.Hit(x); // second pair
    }

    [MethodImpl(Apart)]
    static int AfterFinally(int x) {
        try {
            Sink = x;
        } finally {
            Sink += x > 100 ? Probe.Hit(x) : x;
        }
        return Sink + (Probe.Hit(x) - Probe.Hit(12)); // after finally
    }

    [MethodImpl(Apart)]
    static int ByDelegate(Func<int, int> step, int x) => step(x) + 1; // by delegate

    static void Scene(int wanted, Action scene) {
        Wanted = wanted;
        Sink = 2;
        try {
            scene();
        } catch (Exception) {
        }
    }

    static void Main() {
        AppDomain.CurrentDomain.FirstChanceException += (_, thrown) => {
            if (thrown.Exception is IndexOutOfRangeException)
                Probe.Hit(Wanted);
        };
        Scene(6, () => Sink = OneExpression(1));
        Scene(101, () => Sink = InLoop(3));
        Scene(1, () => Sink = Moved(1));
        Scene(1, () => { Merged(1); Sink++; });
        Scene(1, () => Sink = BesideDeadCode(1));
        Scene(2, () => Sink = InFinally(1));
        Scene(0, () => Sink = Divide(new Box(), 1));
        Scene(0, () => Sink = Divide(null, 1));
        first = new Box();
        Scene(0, () => Sink = TwoStatics() ? 1 : 0);
        Scene(0, () => Sink = OneCheck(new Box { Items = new int[1] }));
        Scene(0, () => Sink = TwoChecks(new Box { Items = new int[1] }, new int[2]));
        Scene(1, () => Sink = ByDelegate(x => Probe.Hit(x), 1)); // lambda
        Scene(12, () => Sink = AfterFinally(1));
        Scene(5, () => Sink = MergedPair(new Box(), 4));
    }
}
