// Every kind of method whose name takes work: generics, generated code, and code with no file.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Shop;

struct Pair<TLeft, TRight> { public TLeft Left; public TRight Right; }

class Box<T>
{
    public int Put(T item, ref int[,] grid) => grid[0, 0];
    public class Lid<TColor> { public static int Paint<TBrush>(T a, TColor b, List<TBrush> c) => 1; }
}

file class Hidden { public static int Peek() => 1; }

class Feed : IEnumerable<int>
{
    static IEnumerable<T> Items<T>(T item)
    {
        try { yield return item; }
        finally { GC.KeepAlive(item); }
    }

    IEnumerator<int> IEnumerable<int>.GetEnumerator() { yield return 1; }
    IEnumerator IEnumerable.GetEnumerator() => null;

    public static int Sum(int bias)
    {
        int Twice(int value) => 2 * value;
        Func<int, int> plain = value => value + 1;
        Func<int, int> capturing = value => value + bias;
        return Twice(plain(capturing(Items(1L).Count()))) + new Feed().First();
    }

    public static async Task<int> FetchAsync()
    {
        Func<Task<int>> later = async () => await Task.FromResult(1);
        return await later();
    }

    public static int Größe名前() => 1;
}

static unsafe class Program
{
    [DllImport("libc")] static extern void abort();
    [DllImport("libc")] static extern nint strlen(string text);

    static int Raw(byte* bytes, delegate*<int, void> callback, decimal price, int? count) => 1;

    static void EmitMethod()
    {
        var method = new DynamicMethod("Größe😀", typeof(int), [typeof(List<string>), typeof(Feed[])]);
        var il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Ret);
        var type = typeof(Func<List<string>, Feed[], int>);
        ((Func<List<string>, Feed[], int>)method.CreateDelegate(type))(null, null);
        kept = method;
    }

    static object kept;

    static void EmitType()
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new("Made"), AssemblyBuilderAccess.Run);
        var outer = assembly.DefineDynamicModule("Made").DefineType("Made.Up.Outer");
        var inner = outer.DefineNestedType("Inner", TypeAttributes.NestedPublic);
        var il = inner.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static,
            typeof(void), [typeof(Uri), outer]).GetILGenerator();
        il.Emit(OpCodes.Ret);
        outer.CreateType();
        inner.CreateType().GetMethod("Run").Invoke(null, [null, null]);
    }

    static void Main(string[] arguments)
    {
        var grid = new int[1, 1];
        new Box<int>().Put(1, ref grid);
        new Box<string>().Put("", ref grid);
        new Box<Pair<string, double>>().Put(default, ref grid);
        Box<byte>.Lid<string>.Paint<long>(1, "", null);
        Hidden.Peek();
        Feed.Sum(Feed.FetchAsync().Result + Feed.Größe名前());
        Raw(null, null, strlen(""), null);
        EmitMethod();
        EmitType();
        if (arguments.Length == 0) abort();
    }
}
