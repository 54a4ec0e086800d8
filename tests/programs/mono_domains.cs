// `threads COMPILER COUNT ARGUMENTS` runs the compiler alone, then on several threads at once. Each
// has a domain of its own, and so compiles every method for itself. `unload` frees code, and stops.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Program
{
    [DllImport("libc")]
    static extern int raise(int signal);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void InEveryDomain() { }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Stop() => raise(5);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunDynamic(string name, bool stops)
    {
        var method = new DynamicMethod(name, typeof(int), new[] { typeof(string) }, typeof(Program));
        ILGenerator il = method.GetILGenerator();
        if (stops) {
            il.Emit(OpCodes.Tailcall);
            il.Emit(OpCodes.Call, typeof(Program).GetMethod("Stop"));
        } else {
            il.Emit(OpCodes.Ldc_I4_0);
        }
        il.Emit(OpCodes.Ret);
        ((Func<string, int>)method.CreateDelegate(typeof(Func<string, int>)))(name);
    }

    static void Unload()
    {
        InEveryDomain();
        for (int round = 0; round < 2; round++) {
            AppDomain domain = AppDomain.CreateDomain("brief");
            domain.DoCallBack(InEveryDomain);
            AppDomain.Unload(domain);
        }
        for (int count = 0; count < 200; count++)
            RunDynamic("Brief", stops: false);
        for (int round = 0; round < 3; round++) {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        RunDynamic("Lasting", stops: true);
    }

    // Its Main would end the process.
    static void InvokeCompiler()
    {
        AppDomain domain = AppDomain.CurrentDomain;
        System.Reflection.Assembly.LoadFrom((string)domain.GetData("compiler"))
            .GetType("Mono.CSharp.CompilerCallableEntryPoint").GetMethod("InvokeCompiler")
            .Invoke(null, new object[] { domain.GetData("arguments"), Console.Error });
    }

    static void Compile(string compiler, int count, string arguments)
    {
        var threads = new List<Thread>();
        for (int index = 0; index < count; index++) {
            AppDomain domain = AppDomain.CreateDomain("compiler " + index);
            domain.SetData("compiler", compiler);
            domain.SetData("arguments", $"{arguments}\n-out:{index}/output.dll".Split('\n'));
            threads.Add(new Thread(() => domain.DoCallBack(InvokeCompiler)));
        }
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    static void Main(string[] arguments)
    {
        if (arguments[0] == "unload") {
            Unload();
            return;
        }
        // Code depends on how Mono has numbered the interfaces, which a race would leave to chance.
        foreach (int count in new[] { 1, int.Parse(arguments[2]) })
            Compile(arguments[1], count, string.Join("\n", arguments, 3, arguments.Length - 3));
    }
}
