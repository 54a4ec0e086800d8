using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Log
{
    public static int Written;

    // Asks the runtime who is calling, as many loggers do.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Write()
    {
        var caller = new StackTrace().GetFrame(1).GetMethod();
        Console.WriteLine($"logged: called by {caller.DeclaringType.Name}.{caller.Name}");
        Written++;
    }
}

static class Shop
{
    public static bool Busy;

    public static void Checkout()
    {
        try { Log.Write(); }
        finally { Busy = false; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Refund()
    {
        Log.Write();
    }

#if __MonoCS__ // Mono inlines a method that makes a call only when asked to.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    public static void Audit() { Log.Write(); }
}

static class Program
{
    static void Main()
    {
        Shop.Checkout();
        Shop.Refund();
        Shop.Audit();
        Console.WriteLine($"{Log.Written} calls");
    }
}
