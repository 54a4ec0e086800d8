// One file for each of the classic reasons for which a call is, or once was, not inlined.
using System;

static class Program {
    static void Main(string[] arguments) {
        int x = arguments.Length + 3;
        int sum = Size.Run(x) + Size.RunAgain(x) + Attributes.Run(x) + Loops.Run(x) + Handlers.Run(x);
        sum += Dispatch.Run(new Square(), new Square(), new Circle(), x);
        sum += Remoting.Run(new Account()) + Inspection.Run() + Assemblies.Run(x);
        sum += Getters.Run(new Order()) + Forced.Run(x) + Forced.Small(x);
        // Through delegates, so that each is compiled on its own.
        foreach (var tail in new Func<int, int>[] { Tails.Forward, Tails.Countdown, Tails.Guarded })
            sum += tail(x);
        Console.WriteLine(sum);
    }
}
