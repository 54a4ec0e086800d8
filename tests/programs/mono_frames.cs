using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Address { public int zip; }

class Customer
{
    public Address home;
    public DateTimeOffset since;
    public DayOfWeek visits = DayOfWeek.Friday;
    public int Zip { get { return home.zip; } } // faulting getter
}

static class Program
{
    [DllImport("libc")]
    static extern int raise(int signal);

    [DllImport("libc")]
    static extern int strlen(IntPtr text);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Stop<T>(T value) { return raise(5); } // stop

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Inner(int x) { return Stop(x) + 1; } // inner

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Outer(int x)
    {
        int first = Inner(x); // first copy
        return first + Inner(x + 1); // second copy
    }

    static int At(int[] items, int index) { return items[index]; } // range check

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sum(int[] items, int index)
    {
        int first = At(items, 0); // in range
        return first + At(items, index); // out of range
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ZipOf(Customer customer) { return customer.Zip + 1; } // null address

    static string NameOf(object item) { return (string)item; } // one cast

    struct Pair { public long First, Second, Third; }
    class Box { public Box inner; public Pair pair; public Pair Pair { get { return inner.pair; } } } // struct getter

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Keep(Pair pair) { return pair.Third; }

    // Mono lowers a cast and a struct's copy late, to instructions that have no origin of their own.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Lowered(Customer customer, object item, Box box)
    {
        int zip = customer.Zip;
        int length = NameOf(item).Length; // casts
        return Keep(box.Pair) + zip + length; // copies
    }

    static int Descend(int depth) { return Descend(depth + 1) + 1; } // descends

    static void Handled(Func<long> work)
    {
        try { work(); }
        catch (Exception exception) { Console.WriteLine(exception); }
    }

    static int Main(string[] arguments)
    {
        string what = arguments[0];
        if (what == "stop")
            new List<string> { what }.ForEach(item => Outer(item.Length)); // through the framework
        if (what == "quiet")
            new List<string> { what }.ForEach(Console.WriteLine);
        if (what == "handled") {
            var someone = new Customer { home = new Address() };
            Handled(() => Sum(new int[1], 1));
            Handled(() => ZipOf(new Customer()));
            Handled(() => ZipOf(null));
            Handled(() => Lowered(someone, 1, new Box()));
            Handled(() => Lowered(someone, "", new Box()));
            Handled(() => 1 / someone.Zip); // divides
            new Thread(GC.Collect).Start();
        }
        if (what == "unhandled")
            try { return ZipOf(new Customer()); } // main null
            catch (FormatException) { }
            finally { Console.WriteLine("cleaned up"); }
        if (what == "thread")
            ThreadPool.QueueUserWorkItem(_ => ZipOf(new Customer()));
        if (what == "thread")
            Thread.Sleep(Timeout.Infinite);
        if (what == "filter")
            try { return ZipOf(new Customer()); }
            catch (Exception) when (what == "") { }
        if (what == "overflow")
            return Descend(0);
        if (what == "crash")
            return strlen(IntPtr.Zero); // crashes
        return 0;
    }
}
