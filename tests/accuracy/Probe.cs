// What generated programs call, and what notes their stacks in the journal on standard output.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

public static class Probe {
    const int SIGTRAP = 5;
    public const int FirstException = -1;

    public static bool Listening;
    // Null outside a trial. Given an event (the ordinal of a hit, or FirstException), says whether
    // to note it.
    public static Predicate<int> Wanted;
    public static bool Stops;
    public static int Hits;
    public static int Sink;

    [DllImport("libc.so.6")]
    static extern int raise(int signal);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Hit(int x) {
        if (Wanted != null && Listening)
            Observe(Hits++, "probe");
        return x * 5 + 3;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Note(int x) {
        if (Wanted != null && Listening)
            Observe(Hits++, "probe");
        Sink = x;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Observe(int ordinal, string kind) {
        if (!Wanted(ordinal))
            return;
        var trace = new StackTrace(true);
        var text = new StringBuilder("@event\t" + ordinal + "\t" + kind);
        for (int index = 0; index < trace.FrameCount; index++) {
            StackFrame frame = trace.GetFrame(index);
            Type type = frame.GetMethod()?.DeclaringType;
            if (type == null)
                continue;
            int handlerLine = Truth.HandlerLine(trace.FrameCount - index, frame);
            text.Append('\t').Append(type.ToString().Split('[')[0].Replace('+', '.'));
            text.Append(' ').Append(frame.GetMethod().Name);
            text.Append(' ').Append(handlerLine != 0 ? handlerLine : frame.GetFileLineNumber());
            text.Append(' ').Append(handlerLine != 0 ? "handler" : "body");
        }
        Console.WriteLine(text);
        if (Stops)
            raise(SIGTRAP);
    }
}

// In a catch or finally block, CoreCLR reports where the method's own frame stands, even in a debug
// build. So there each statement says its line, which holds while the frame stays where it was.
public static class Truth {
    static readonly Dictionary<int, (StackFrame Frame, int Line)> byDepth =
        new Dictionary<int, (StackFrame, int)>();

    [Conditional("TRUTH")]
    public static void Line([CallerLineNumber] int line = 0) {
        if (!Probe.Listening)
            return;
        var trace = new StackTrace(1, false);
        byDepth[trace.FrameCount] = (trace.GetFrame(0), line);
    }

    public static int HandlerLine(int depth, StackFrame frame) {
        bool holds = byDepth.TryGetValue(depth, out var said) &&
            said.Frame.GetMethod() == frame.GetMethod() &&
            said.Frame.GetNativeOffset() == frame.GetNativeOffset();
        return holds ? said.Line : 0;
    }
}
