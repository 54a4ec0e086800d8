// Types that share a name: two builds of one plug-in, each loaded from bytes into a context that is
// unloaded again, and a struct that a C library has too.
using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

struct timespec { public int Managed; }

static class Twins
{
    [DllImport("libc")] static extern int raise(int signal);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Show(object first, object second, timespec own) => raise(5);

    static object Make(string path, out AssemblyLoadContext context)
    {
        context = new AssemblyLoadContext(path, isCollectible: true);
        var assembly = context.LoadFromStream(new MemoryStream(File.ReadAllBytes(path)));
        return Activator.CreateInstance(assembly.GetType("Plugin.Twin"));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Round(string first, string second, bool stops)
    {
        object one = Make(first, out var context), other = Make(second, out var otherContext);
        if (stops) Show(one, other, new timespec { Managed = 7 });
        context.Unload();
        otherContext.Unload();
        return new WeakReference(otherContext, trackResurrection: true);
    }

    static void Main(string[] paths)
    {
        for (int round = 0; round <= 5; round++)
        {
            var context = Round(paths[round % 2], paths[1 - round % 2], round == 0 || round == 5);
            while (context.IsAlive) { GC.Collect(); GC.WaitForPendingFinalizers(); }
        }
    }
}
