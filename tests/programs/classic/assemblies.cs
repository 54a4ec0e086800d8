using System.Runtime.CompilerServices;

static class Assemblies {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(int x) => Tax.Add(x) + 1;
}
