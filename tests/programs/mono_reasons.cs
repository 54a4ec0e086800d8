// One call for each of Mono's reasons. The comment on a line is what becomes of its last call.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

class Shape { public virtual int Sides() => 3; }
class Remote : MarshalByRefObject { public int Balance() => 1; }
class Plain { [MethodImpl(MethodImplOptions.NoInlining)] public Plain() { } }
class Failure : Exception { }

static class Lazy
{
    static readonly int start;
    static Lazy() { start = Environment.TickCount; }
    public static int One() => 1;
}

static class Program
{
    const MethodImplOptions Always = MethodImplOptions.AggressiveInlining;

    [DllImport("libc")] static extern int getpid();
    [MethodImpl(MethodImplOptions.NoInlining)] static int Kept() => 1;
    [MethodImpl(MethodImplOptions.Synchronized)] static int Locked() => 1;
    [MethodImpl(Always)] static int Guarded() { try { return 1; } finally { Kept(); } }
    [System.Security.DynamicSecurityMethod] static int Inspects() => 1;
    static int Large(int x) => (x * x + 1000) * (x + 2000) * (x + 3000) * x;
    [MethodImpl(Always)] static int Forced(int x) => (x * x + 1000) * (x + 2000) * (x + 3000) * x;
    static int Calls() => Kept();
    static object Creates() => new Plain();
    [MethodImpl(Always)] static int Triangle(int x) => x == 0 ? 0 : x + Triangle(x - 1); // recursive call
    static unsafe int Scratch(int size) { byte* bytes = stackalloc byte[size]; return *bytes; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Run(int x, Shape shape, Remote remote, Func<int> work)
    {
        x += getpid(); // callee has no IL
        x += Kept(); // NoInlining attribute
        x += Locked(); // synchronized method
        x += Guarded(); // exception clauses
        x += Inspects(); // callee inspects its caller
        x += Large(x); // IL size over the limit
        x += Forced(x); // inlined
        x += shape.Sides(); // virtual or interface call
        x += remote.Balance(); // MarshalByRefObject method
        x += work(); // delegate or pointer call
        x += Lazy.One(); // static constructor pending
        x += Triangle(1); // inlined
        x += Calls(); // Mono: call
        x += Scratch(8); // Mono: localloc
        object made = Creates(); // Mono: ctor call
        made = new Failure(); // exception constructor
        GC.KeepAlive(made); // NoInlining attribute
    }

    static void Main() => Run(1, new Shape(), new Remote(), Kept);
}

namespace System.Security
{
    // Compilers know it by name, and set the flag that the framework's own such methods have.
    class DynamicSecurityMethodAttribute : Attribute { }
}
