using System.Reflection;
using System.Runtime.CompilerServices;

static class Inspection {
    static readonly MethodInfo getAssembly = typeof(Assembly).GetMethod("GetExecutingAssembly");

    static object Directly() => Assembly.GetExecutingAssembly();

    static object ByReflection(MethodInfo method) => method.Invoke(null, null);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run() {
        object direct = Directly();
        object reflected = ByReflection(getAssembly);
        return direct == reflected ? 1 : 0;
    }
}
