// Has the JIT compile as many methods as its argument says. It raises SIGTRAP before the first,
// after the last, and then ten more times, each time with one more method compiled. A second
// argument is a number of threads that stand idle meanwhile.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Threading;

public static class Many
{
    const int Trap = 5;
    static readonly List<Delegate> Kept = new();

    [DllImport("libc")]
    static extern int raise(int signal);

    public static int Step(int signal) => signal == 0 ? 0 : raise(signal);

    static void CompileAndCall(int signal)
    {
        var method = new DynamicMethod("Method" + Kept.Count, typeof(int), [typeof(int)], typeof(Many));
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Call, typeof(Many).GetMethod(nameof(Step)));
        code.Emit(OpCodes.Ldc_I4, Kept.Count);
        code.Emit(OpCodes.Add);
        code.Emit(OpCodes.Ret);
        var function = method.CreateDelegate<Func<int, int>>();
        Kept.Add(function);
        function(signal);
    }

    static void Main(string[] arguments)
    {
        for (int count = arguments.Length > 1 ? int.Parse(arguments[1]) : 0; count > 0; count--)
            new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
        CompileAndCall(Trap);
        for (int count = int.Parse(arguments[0]); count > 0; count--)
            CompileAndCall(0);
        for (int stop = 0; stop <= 10; stop++)
            CompileAndCall(Trap);
    }
}
