using System;
using System.Reflection;

static class Reflective
{
    public static int Add(int a, int b, int c, int d, int e, int f, int g, int h) =>
        a + b + c + d + e + f + g + h;

    static long InvokeMany(int count)
    {
        MethodInfo method = typeof(Reflective).GetMethod("Add");
        object[] arguments = { 1, 2, 3, 4, 5, 6, 7, 8 };
        long total = 0;
        for (int call = 0; call < count; call++)
            total += (int)method.Invoke(null, arguments);
        return total;
    }

    static long GetTypeMany(int count)
    {
        object[] things = { 1, "two", 3.0, '4' };
        long total = 0;
        for (int call = 0; call < count; call++)
            total += things[call & 3].GetType().IsValueType ? 1 : 0;
        return total;
    }

    static void Main(string[] arguments) =>
        Console.WriteLine(arguments[0] == "invoke" ? InvokeMany(500000) : GetTypeMany(50000000));
}
