// Inlined copies that are awkward to stop at. The comment on each method says how often it is called.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Crate
{
    int weight = 3, width = 4, depth = 5, dents;
    readonly int[] slots = { 1, 2, 3, 4, 5, 6, 7 };

    public int Weight => weight; // 3, the last with no load of its own
    public int Width => width; // 8, in a loop's condition, which the JIT repeats before the loop
    public int Depth => depth; // 7, hoisted out of a loop
    public static int Cube(int side) => side * side * side; // 21, in a loop within a loop
    public static int Same(int value) => value; // 2, and it has no code

    [MethodImpl(AggressiveInlining)]
    public void Knock(bool isHard) // 2, and only a branch has code of its own
    {
        if (isHard)
            Yard.Note(++dents);
    }

    [MethodImpl(AggressiveInlining)]
    public void Shake(int turns) // 1, and it starts with a loop
    {
        do
            Yard.Note(turns);
        while (--turns > 0);
    }

    [MethodImpl(AggressiveInlining)]
    public int Slot(int index) => slots[index]; // 7, in a loop that makes no call
}

static class Yard
{
    static int total;

    [MethodImpl(NoInlining)] public static void Note(int value) => total += value;

    static void Jot(int value) => Note(value);
    static void Relay(int value) => Jot(value); // relays

    [MethodImpl(NoInlining)]
    static void Weigh(Crate crate)
    {
        Note(crate.Weight);
        Note(crate.Weight * crate.Weight); // weighs twice
    }

    [MethodImpl(NoInlining)]
    static void Handle(Crate crate, bool isRough)
    {
        crate.Knock(isRough);
        Note(Crate.Same(total));
    }

    [MethodImpl(NoInlining)]
    static void Measure(Crate crate)
    {
        for (int step = -3; step < crate.Width; step++)
            Note(step);
        crate.Shake(3);
    }

    [MethodImpl(NoInlining)]
    static int Fill(Crate crate, int count)
    {
        int sum = 0;
        for (int index = 0; index < count; index++)
            sum += crate.Depth * crate.Slot(index);
        return sum;
    }

    [MethodImpl(NoInlining)]
    static int Stack(int rows, int columns)
    {
        int sum = 0;
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++)
                sum += Crate.Cube(row) ^ column;
        return sum;
    }

    static async Task<int> Wait(int turns)
    {
        Note(-1);
        await Task.Yield();
        Func<int, int> twice = value =>
        {
            return value + turns; // in a lambda
        };
        Note(twice(1) + twice(2));
        return turns;
    }

    static void Main()
    {
        var crate = new Crate();
        Weigh(crate);
        Handle(crate, false);
        Handle(crate, true);
        Measure(crate);
        Note(Fill(crate, 7) + Stack(3, 7));
        Relay(1);
        Wait(1).Wait();
        Console.WriteLine(new Uri("http://example.org/a/b?c").AbsolutePath + new Version(1, 2));
    }
}
