using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Log
{
    public static int Written;

    // Asks the runtime who is calling, as many loggers do.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Write(string message)
    {
        var caller = new StackTrace().GetFrame(1).GetMethod();
        Console.WriteLine($"[{caller.DeclaringType.Name}.{caller.Name}] {message}");
        Written++;
    }
}

static class Shop
{
    public static bool Busy;

    public static void Checkout()
    {
        try { Log.Write("checking out"); }
        finally { Busy = false; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Refund()
    {
        Log.Write("refunding");
    }

#if __MonoCS__ // Mono inlines a method that makes a call only when asked to.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
#endif
    public static void Audit() => Log.Write("auditing");
}

static class Program
{
    static void Main()
    {
        Shop.Checkout();
        Shop.Refund();
        Shop.Audit();
        Console.WriteLine($"{Log.Written} lines logged");
    }
}
