using System;
using System.Runtime.CompilerServices;

class Account : MarshalByRefObject {
    public int Balance() => 5;
}

static class Remoting {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(Account account) => account.Balance() + 1;
}
