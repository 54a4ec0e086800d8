// Runs trials of the generated programs: Driver explore|cold|warm PLAN.
// A line of the plan is a trial: SEED INPUT DAMAGE, then the events at which to stop.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;

using System.Threading;

static class Driver {
    const int WarmUpCalls = 60;
    const int MostWarmUpRounds = 12;

    static readonly Dictionary<int, Func<int, int, int>> entries =
        new Dictionary<int, Func<int, int, int>>();
    static bool hasThrown;

    static void Main(string[] arguments) {
        int[][] plan = File.ReadAllLines(arguments[1])
            .Select(line => line.Split(' ').Select(int.Parse).ToArray()).ToArray();
        foreach (int[] trial in plan)
            entries[trial[0]] = Entries.Of(trial[0]);
        AppDomain.CurrentDomain.FirstChanceException += (sender, thrown) => {
            if (Probe.Wanted == null || hasThrown)
                return;
            hasThrown = true;
            Probe.Observe(Probe.FirstException, thrown.Exception.GetType().Name);
        };
        bool explores = arguments[0] == "explore";
        Probe.Stops = !explores;
        if (!explores)
            WarmUp(plan, arguments[0] == "warm");
        var seen = new HashSet<string>();
        foreach (int[] trial in plan) {
            if (explores)
                RunTrial(trial, ordinal => seen.Add(StackKey()));
            else
                RunTrial(trial, ordinal => Array.IndexOf(trial, ordinal, 3) >= 0);
        }
    }

    static string StackKey() => string.Concat(new StackTrace().GetFrames().Select(
        frame => frame.GetMethod()?.MethodHandle.Value + ":" + frame.GetNativeOffset() + " "));

    static void RunTrial(int[] trial, Predicate<int> wanted) {
        Console.WriteLine("@trial\t" + trial[0] + "\t" + trial[1] + "\t" + trial[2]);
        hasThrown = false;
        Probe.Hits = 0;
        Probe.Listening = true;
        Probe.Wanted = wanted;
        string result;
        try {
            result = entries[trial[0]](trial[1], trial[2]).ToString();
        } catch (Exception exception) {
            result = exception.GetType().Name;
        }
        Probe.Wanted = null;
        Console.WriteLine("@result\t" + result + " after " + Probe.Hits + " hits");
    }

    // Compiling all that we can before the first stop leaves the debugger less to load at each.
    static void WarmUp(int[][] plan, bool reachesLastTier) {
        foreach (int[] trial in plan)
            entries[trial[0]](trial[1], 0);
        for (int round = 0; reachesLastTier && round < MostWarmUpRounds; round++) {
            long before = CompiledMethods();
            foreach (var entry in entries.Values.Where(each => each.Method.Name == "Run"))
                for (int call = 0; call < WarmUpCalls; call++)
                    entry(call * 7 + round, 0);
            AwaitBackgroundCompiler();
            // A method takes three rounds to pass the tiers. After that, only stragglers are left.
            if (round >= 3 && CompiledMethods() - before <= entries.Count)
                break;
        }
    }

    static void AwaitBackgroundCompiler() {
        long count;
        do {
            count = CompiledMethods();
            Thread.Sleep(250); // more than twice the runtime's delay before it counts calls
        } while (count != CompiledMethods());
    }

    static long CompiledMethods() => (long)Type.GetType("System.Runtime.JitInfo")
        .GetMethod("GetCompiledMethodCount").Invoke(null, new object[] { false });
}
