// Faults that the runtime turns into exceptions, and ones that end the process.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Engine { public int Power; }
sealed class Truck { public Engine Engine; public int Power => Engine.Power; }
sealed class Fleet { public Truck Lead; public int Power => Lead.Power; }
struct Manifest { public object First, Second, Third; public long Weight; }
sealed class Depot { public object Cargo; public Manifest Manifest; }
interface IMeter { int Read(); }
sealed class Meter : IMeter { public int Read() => 1; }

static class Program
{
    delegate int Visitor(int slot);

    [DllImport("faults")] static extern int visit_slots(int count, Visitor visitor);
    [DllImport("faults")] static extern int write_slot(IntPtr slot);
    [DllImport("faults")] static extern int divide(int dividend, int divisor);
    [DllImport("libc")] static extern int raise(int signal);

    const int SIGTRAP = 5, SIGSEGV = 11, SIGPIPE = 13;
    static volatile bool isDone;

    [MethodImpl(NoInlining)] static int Divide(int dividend, int divisor) => dividend / divisor;
    [MethodImpl(NoInlining)] static int PowerOf(Fleet fleet) => fleet.Power + 1;
    [MethodImpl(NoInlining)] static void Load(Depot depot, object cargo) => depot.Cargo = cargo;
    [MethodImpl(NoInlining)] static void File(Depot depot, ref Manifest manifest) => depot.Manifest = manifest;
    [MethodImpl(NoInlining)] static int Read(IMeter meter) => meter.Read() + 1;

    [MethodImpl(AggressiveInlining)] static int Clear(int slot) => write_slot(IntPtr.Zero) + slot;
    static int Visit(int slot) => Clear(slot) + 1;

    [MethodImpl(NoInlining)]
    static int Descend(int depth) => depth == 0 ? raise(SIGTRAP) : Rest(depth) + 1;

    [MethodImpl(AggressiveInlining)]
    static int Rest(int depth) => Descend(depth - 1) + 2;

    static int Survives(Action fault)
    {
        try { fault(); }
        catch (SystemException) { return 1; }
        return 0;
    }

    static void Handled()
    {
        var manifest = new Manifest { First = "a" };
        int survived = Survives(() => Divide(1, 0)) + Survives(() => PowerOf(null));
        survived += Survives(() => Load(null, "crate")) + Survives(() => File(null, ref manifest));
        survived += Read(new Meter()) - 2 + Survives(() => Read(null));

        // The collector stops a thread that never leaves managed code with a signal.
        var spinner = new Thread(() => { while (!isDone) { } });
        spinner.Start();
        for (int collection = 0; collection < 5; collection++)
        {
            Thread.Sleep(2);
            GC.Collect();
        }
        isDone = true;
        spinner.Join();
        raise(SIGPIPE);
        Console.WriteLine("survived " + survived);
    }

    static void Main(string[] arguments)
    {
        Handled();
        switch (arguments[0])
        {
            case "null": Console.WriteLine(PowerOf(new Fleet { Lead = new Truck() })); break;
            case "crash": Console.WriteLine(visit_slots(1, Visit)); break;
            case "divide": Console.WriteLine(divide(1, 0)); break;
            case "sent": Console.WriteLine(raise(SIGSEGV)); break;
            case "deep": Console.WriteLine(Descend(int.Parse(arguments[1]))); break;
            case "overflow": new Thread(() => Descend(-1), 256 * 1024).Start(); break;
        }
    }
}
