// Each scene has several range checks, which optimized code sends to one block that throws. In a
// method of Told the registers show which failed. In one of Misled they might seem to show another.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Shelf
{
    public int[] Wide = new int[9], Narrow = new int[2];
    public List<int> Long = new List<int>(new int[9]), Short = new List<int>(new int[2]);
    public string Label = "abc";
    public static int Sink;

    public int WideAt(int index) => Wide[index];
    public int NarrowAt(int index) => Narrow[index];

    [MethodImpl(NoInlining)] public static void Use(int value) => Sink += value;

    public bool Swap()
    {
        (Wide, Narrow) = (Narrow, Wide);
        return false;
    }
}

static class Told
{
    [MethodImpl(NoInlining)]
    public static void ByLength(int[] first, int[] second, int index)
    {
        first[index] = 1;
        second[index] = 2;
        first[0] = 3;
    }

    [MethodImpl(NoInlining)]
    public static void ByField(Shelf shelf, int index)
    {
        Shelf.Use(shelf.WideAt(index));
        Shelf.Use(shelf.NarrowAt(index));
        Shelf.Use(shelf.GetHashCode() + index);
    }

    [MethodImpl(NoInlining)]
    public static void ByConstant(Shelf shelf)
    {
        Shelf.Use(shelf.Label[1]);
        Shelf.Use(shelf.Label[7]);
        Shelf.Use(shelf.GetHashCode());
    }

    [MethodImpl(NoInlining)]
    public static void ByAMaskNotYetApplied(Shelf shelf, int first, int second)
    {
        Shelf.Use(shelf.NarrowAt(first));
        Shelf.Use(shelf.WideAt(second & 7));
        Shelf.Use(shelf.GetHashCode());
    }

    [MethodImpl(NoInlining)]
    public static void InLists(Shelf shelf, int index)
    {
        Shelf.Use(shelf.Long[index]);
        Shelf.Use(shelf.Short[index]);
        Shelf.Use(shelf.GetHashCode() + index);
    }

    [MethodImpl(NoInlining)]
    public static void ByAScratchRegister(int[] items, int first, int second)
    {
        Shelf.Use(items[first & 7]);
        Shelf.Use(items[second & 7]);
        Shelf.Use(items.GetHashCode() + first + second);
    }

    [MethodImpl(NoInlining)]
    public static void BesideASwitch(Shelf shelf, int index)
    {
        switch (index) {
        case 2: Shelf.Use(7); break;
        case 3: Shelf.Use(index * 9); break;
        case 4: Shelf.Use(-index); break;
        case 5: Shelf.Sink++; break;
        case 6: Shelf.Sink--; break;
        }
        Shelf.Use(shelf.WideAt(index));
        Shelf.Use(shelf.NarrowAt(index));
        Shelf.Use(shelf.GetHashCode() + index);
    }
}

static class Sums
{
    static int Scale(int amount, int factor) => checked(amount * factor);

    [MethodImpl(NoInlining)] public static int ByTheKindOfCheck(int amount, int parts) => amount % parts + Scale(amount, parts);
}

static class Misled
{
    [MethodImpl(NoInlining)]
    public static void InTheSameWay(Shelf shelf, Shelf other, int index)
    {
        Shelf.Use(shelf.NarrowAt(index));
        Shelf.Use(other.NarrowAt(index));
        Shelf.Use(shelf.GetHashCode() + other.GetHashCode() + index);
    }
}

static class Program
{
    static void Main(string[] arguments)
    {
        var shelf = new Shelf();
        for (int repeats = int.Parse(arguments[1]); repeats > 0; repeats--)
            try { Told.ByField(shelf, 20); } catch (IndexOutOfRangeException) { }
        if (arguments[0].EndsWith("BesideAThread"))
            new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
        try {
            switch (arguments[0]) {
            case "ByLength": case "ByLengthBesideAThread": Told.ByLength(new int[9], new int[2], 5); break;
            case "ByField": case "BeforeASwap": case "BesideAThread": Told.ByField(shelf, 5); break;
            case "InLists": Told.InLists(shelf, 5); break;
            case "ByAScratchRegister": Told.ByAScratchRegister(new int[4], 9, 13); break;
            case "BesideASwitch": Told.BesideASwitch(shelf, 5); break;
            case "ByConstant": Told.ByConstant(shelf); break;
            case "ByAMaskNotYetApplied": Told.ByAMaskNotYetApplied(shelf, 5, 100); break;
            case "ByTheKindOfCheck": Sums.ByTheKindOfCheck(int.MaxValue, 3); break;
            case "InTheSameWay": Misled.InTheSameWay(shelf, shelf, 5); break;
            }
        } catch (IndexOutOfRangeException) when (arguments[0] == "BeforeASwap" && shelf.Swap()) {
        }
    }
}
