// One behaviour for each first argument, for `jitlens compare`.
using System;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

class Order
{
    public int[] quantities = new int[0];
    public int Quantity => quantities[0];
}

static class Compared
{
    static int calls;
    static Order empty = new Order();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Caller() => new StackFrame(1).GetMethod().Name;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static string Proxy() => Caller() + "";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Count() => Interlocked.Increment(ref calls);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Work(int item)
    {
        Thread.Sleep(new Random().Next(3));
        try { throw new InvalidOperationException(); }
        catch (InvalidOperationException) { Console.WriteLine("item " + item); }
    }

    // A loop keeps it from being inlined.
    static void Forward(int times)
    {
        for (int time = 0; time < times; time++)
            calls += time * calls % 7;
        for (int time = 0; time < times; time++)
            calls -= time * calls % 11;
        Count();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Trace() => Environment.StackTrace.Length + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Name() => MethodBase.GetCurrentMethod().Name.Length + 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int NameProxy() => Name() + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Asker() => Assembly.GetCallingAssembly().FullName.Length + 1;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int AskerProxy() => Asker() + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool ProxyIsGone() => Proxy() != nameof(Proxy);

    static int Main(string[] arguments)
    {
        switch (arguments[0])
        {
        case "threads": // The lambda leaves by a tail call, but beyond where the exception is caught.
            Parallel.For(0, 12, new ParallelOptions { MaxDegreeOfParallelism = 4 }, item => Work(item));
            break;
        case "list":
            new System.Collections.Generic.List<Guid>().Add(Guid.Empty);
            break;
        case "input":
            string input = Console.ReadLine();
            Console.WriteLine(arguments[1] + " " + input + " " + Proxy());
            break;
        case "status":
            if (!ProxyIsGone())
                return 0;
            Count();
            return 3;
        case "crash":
            if (ProxyIsGone())
                throw new InvalidOperationException("only when optimized");
            break;
        case "merged":
            if (arguments.Length == 1)
                Count(); // merged
            else if (calls == 0)
                Count();
            break;
        case "tail":
            Forward(arguments.Length);
            break;
        case "looks":
            calls = Trace() + NameProxy() + AskerProxy();
            try { calls = empty.Quantity; }
            catch (IndexOutOfRangeException) { }
            break;
        case "warm":
            bool hasTiers = Environment.GetEnvironmentVariable("JITLENS_MODE") == "default";
            for (int wrong = 0; wrong < 40 && hasTiers; Thread.Sleep(wrong > 0 ? 50 : 0))
                wrong += ProxyIsGone() ? 1 : 0;
            break;
        case "wait":
            Thread.Sleep(Timeout.Infinite);
            break;
        case "hang":
            Proxy();
            System.IO.File.WriteAllText("child", Process.Start("sleep", "600").Id + " " + Process.GetCurrentProcess().Id);
            System.IO.File.Move("child", "started");
            Thread.Sleep(Timeout.Infinite);
            break;
        }
        return 0;
    }
}
