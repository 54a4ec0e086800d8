// A service that fails as its argument says: "native" faults in C, and "throw" lets an exception
// escape. With "serve" it answers each line of its input. Three idle workers share one stack.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Ledger
{
    [DllImport("journal")]
    static extern int journal_append(int cents);

    [DllImport("journal")]
    static extern int journal_next();

    public static string Failure;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Commit(int cents)
    {
        if (Failure == "throw")
            throw new InvalidOperationException("the ledger is closed");
        return Failure == "serve" ? journal_next() : journal_append(cents) + 1;
    }

    static int Post(int cents) => Commit(cents - 5) * 2;

    public static int Charge(int cents) => Post(cents + 1) + 7;
}

static class Service
{
    static readonly CountdownEvent Started = new CountdownEvent(3);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Idle()
    {
        Started.Signal();
        for (;;)
            Thread.Sleep(Timeout.Infinite);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Handle(int order)
    {
        int total = Ledger.Charge(order);
        return total - 7;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Receipt(int total) => Convert.ToString(total, 16);

    static void Main(string[] arguments)
    {
        Ledger.Failure = arguments[0];
        for (int index = 0; index < 3; index++)
        {
            var worker = new Thread(Idle) { IsBackground = true };
            worker.Start();
            while ((worker.ThreadState & ThreadState.WaitSleepJoin) == 0)
                Thread.Yield();
        }
        Started.Wait();
        for (int total; (total = Handle(arguments.Length)) >= 0;)
            Console.WriteLine(Receipt(total));
    }
}
