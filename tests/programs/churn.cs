// churn KIND COUNT: makes the runtime compile and free code, then stops inside the newest of it.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

public struct Nested<T> { public T Inner; }

public static class Guest
{
    struct Own { public int Value; }

    // Also compiles a method of the framework that dies with this assembly.
    public static void Visit(Action inside) => new List<Own> { default }.ForEach(_ => { inside(); GC.KeepAlive(inside); });
}

public static class Churn
{
    const int TrapSignal = 5;

    [DllImport("libc")] static extern int raise(int signal);

    static bool stops = Environment.GetEnvironmentVariable("CHURN_STOPS") == "1";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Stop(bool isWanted)
    {
        if (isWanted && stops) raise(TrapSignal);
    }

    static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    static void RunDynamicMethod(int number, bool isLast)
    {
        var method = new DynamicMethod($"Dynamic{number}", typeof(int), [typeof(bool)], typeof(Churn));
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Call, ((Action<bool>)Stop).Method);
        il.Emit(OpCodes.Ldc_I4, number);
        il.Emit(OpCodes.Ret);
        if (method.CreateDelegate<Func<bool, int>>()(isLast) != number) throw new Exception();
    }

    // Each copy calls its type by another name, so that a stale name shows.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunCollectibleAssembly(byte[] image, int number, bool isLast)
    {
        image = (byte[])image.Clone();
        string name = $"G{number % 10000:D4}";
        System.Text.Encoding.ASCII.GetBytes(name).CopyTo(image, image.AsSpan().IndexOf("\0Guest\0"u8) + 1);
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var type = context.LoadFromStream(new MemoryStream(image)).GetType(name);
        type.GetMethod("Visit").CreateDelegate<Action<Action>>()(() => Stop(isLast));
        context.Unload();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend<T, TThread>(int depth) => depth == 0 ? 0 : 1 + Descend<Nested<T>, TThread>(depth - 1);

    // Each thread compiles methods of its own, and races the others for shared ones.
    static void CompileOnManyThreads(int depth)
    {
        var start = new Barrier(32);
        var own = typeof(byte);
        var threads = Enumerable.Range(0, start.ParticipantCount).Select(_ =>
        {
            own = typeof(Nested<>).MakeGenericType(own);
            var descend = ((Func<int, int>)Descend<int, int>).Method.GetGenericMethodDefinition()
                .MakeGenericMethod(typeof(int), own).CreateDelegate<Func<int, int>>();
            return new Thread(() =>
            {
                start.SignalAndWait();
                if (descend(depth) + Descend<int, long>(depth) != 2 * depth) throw new Exception();
            });
        }).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Stop(true);
    }

    // Children start while another thread is compiling, and so may hold any of the library's locks.
    static void StartChildren(int count)
    {
        bool isDone = false;
        var compiler = new Thread(() =>
        {
            for (int number = 0; !Volatile.Read(ref isDone); number++) RunDynamicMethod(number, false);
        });
        compiler.Start();
        for (int number = 0; number < count; number++)
        {
            var child = new ProcessStartInfo(Environment.ProcessPath, [typeof(Churn).Assembly.Location, "dynamic", "1"]);
            child.Environment.Remove("CHURN_STOPS");
            using var process = Process.Start(child);
            process.WaitForExit();
            if (process.ExitCode != 0 || ForkAndExit() != 7) throw new Exception();
        }
        Volatile.Write(ref isDone, true);
        compiler.Join();
        Stop(true);
    }

    [DllImport("churn", EntryPoint = "fork_and_exit")] static extern int ForkAndExit();

    static void Main(string[] arguments)
    {
        int count = int.Parse(arguments[1]);
        byte[] image = File.ReadAllBytes(typeof(Churn).Assembly.Location);
        if (arguments[0] == "threads") CompileOnManyThreads(count);
        else if (arguments[0] == "children") StartChildren(count);
        else
            for (int number = 1; number <= count; number++)
            {
                bool isChecked = number == count || number == count / 4;
                if (arguments[0] == "dynamic") RunDynamicMethod(number, isChecked);
                else RunCollectibleAssembly(image, number, isChecked);
                if (number % (arguments[0] == "dynamic" ? 200 : 10) == 0) Collect();
            }
        Console.WriteLine($"done {count}");
    }
}
