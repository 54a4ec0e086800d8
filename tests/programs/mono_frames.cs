using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

class Address
{
    public int zip;
    public int Zip { get { return zip; } } // faulting getter
}

static class Program
{
    [DllImport("libc")]
    static extern int raise(int signal);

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
    static int ZipOf(Address address) { return address.Zip + 1; } // null address

    static int Main(string[] arguments)
    {
        string what = arguments[0];
        if (what == "stop")
            new List<string> { what }.ForEach(item => Outer(item.Length)); // through the framework
        if (what == "range")
            return Sum(new int[1], 1); // main range
        if (what == "null")
            return ZipOf(null); // main null
        return 0;
    }
}
