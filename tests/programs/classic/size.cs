using System.Runtime.CompilerServices;

static class Size {
    static int Tiny(int x) => x + 1;

    // Over the 32 bytes of IL that were once the limit.
    static int Medium(int x) => x < 1000 ? x * 1001 + 1002 : x * 1003 + 1004;

    static int Large(int x) {
        x = (x * 1001 ^ 2001) + (x * 1002 ^ 2002) + (x * 1003 ^ 2003) + (x * 1004 ^ 2004);
        x = (x * 1005 ^ 2005) + (x * 1006 ^ 2006) + (x * 1007 ^ 2007) + (x * 1008 ^ 2008);
        x = (x * 1009 ^ 2009) + (x * 1010 ^ 2010) + (x * 1011 ^ 2011) + (x * 1012 ^ 2012);
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(int x) {
        x += Tiny(x);
        x += Medium(7);
        x += Large(x);
        return x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int RunAgain(int x) => Large(x + 1) + 1;
}
