// Stops with an inlined method on the stack, under a precompiled frame. Given files, it loads its
// own code from their bytes first.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public static class Läden
{
    [DllImport("libc")] static extern void abort();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Stop(int value)
    {
        abort(); // in Stop
        return value;
    }

    static int 価格(int value) => Stop(value) + 1;

    public static void Run()
    {
        int total = 0;
        new List<string> { "one" }.ForEach(item => total += 価格(item.Length));
        Console.WriteLine(total);
    }

    static void Main(string[] files)
    {
        if (files.Length == 0)
            Run();
        var assembly = Assembly.Load(
            File.ReadAllBytes(files[0]), files.Length > 1 ? File.ReadAllBytes(files[1]) : null);
        MethodInfo run = assembly.GetType(nameof(Läden)).GetMethod(nameof(Run));
        ((Action)run.CreateDelegate(typeof(Action)))();
    }
}
