// Work that a sampler's signals could disturb. Usage: churn|faults|waits SECONDS
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Sampled
{
    const int EAGAIN = 11, ETIMEDOUT = 110, AF_UNIX = 1, SOCK_STREAM = 1, SOL_SOCKET = 1, SO_RCVTIMEO = 20;

    [DllImport("libc")] static extern int poll(void* descriptors, long count, int milliseconds);
    [DllImport("libc")] static extern int nanosleep(long* time, long* rest);
    [DllImport("libc")] static extern int epoll_create1(int flags);
    [DllImport("libc")] static extern int epoll_wait(int set, void* events, int count, int milliseconds);
    [DllImport("libc")] static extern int clock_gettime(int clock, long* time);
    [DllImport("libc")] static extern int sem_init(void* semaphore, int isShared, int value);
    [DllImport("libc", SetLastError = true)] static extern int sem_timedwait(void* semaphore, long* deadline);
    [DllImport("libc")] static extern int socketpair(int domain, int type, int protocol, int* pair);
    [DllImport("libc")] static extern int setsockopt(int socket, int level, int name, void* value, int size);
    [DllImport("libc", SetLastError = true)] static extern long read(int file, void* buffer, long size);

    static readonly int EmptySet = epoll_create1(0), SilentSocket = MakeSilentSocket();
    static volatile bool isOver;
    static int mistakes;

    static void Expect(bool condition)
    {
        if (!condition)
            Interlocked.Increment(ref mistakes);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Spin(int count)
    {
        int state = 1;
        while (count-- > 0)
            state = state * state + 3;
        return state;
    }

    static int MakeSilentSocket()
    {
        int* pair = stackalloc int[2];
        long* timeout = stackalloc long[] { 0, 1000 };
        socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
        setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, timeout, 16);
        return pair[0];
    }

    // None of these calls is restarted after a signal handler, whatever its flags.
    static bool SleepsItsTime(int kind)
    {
        long* buffer = stackalloc long[4];
        long* time = stackalloc long[] { 0, 50000 };
        switch (kind) {
        case 0:
            return poll(null, 0, 1) == 0;
        case 1:
            return nanosleep(time, null) == 0;
        case 2:
            return epoll_wait(EmptySet, buffer, 1, 1) == 0;
        case 3:
            sem_init(buffer, 0, 0);
            clock_gettime(0, time);
            time[1] = Math.Min(time[1] + 1000000, 999999999);
            return sem_timedwait(buffer, time) < 0 && Marshal.GetLastWin32Error() == ETIMEDOUT;
        default:
            return read(SilentSocket, buffer, 1) < 0 && Marshal.GetLastWin32Error() == EAGAIN;
        }
    }

    static void Wait(int round, int burst)
    {
        Spin(burst * (round % 49));
        Expect(SleepsItsTime(round % 5));
    }

    static void Allocate(int round)
    {
        var items = new List<int[]>();
        for (int index = 0; index < 2000; index++)
            items.Add(new[] { index, round });
        for (int index = 0; index < items.Count; index++)
            Expect(items[index][0] == index && items[index][1] == round);
        if (round % 200 == 0)
            GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Fail(int depth, int kind, string missing)
    {
        if (depth > 0)
            return Fail(depth - 1, kind, missing) + 1;
        if (kind == 0)
            return missing.Length;
        return kind == 1 ? 7 / depth : throw new InvalidOperationException();
    }

    static void Throw(int round)
    {
        Type[] types = { typeof(NullReferenceException), typeof(DivideByZeroException), typeof(InvalidOperationException) };
        try {
            Fail(round % 20, round % 3, null);
            Expect(false);
        } catch (Exception error) {
            Expect(error.GetType() == types[round % 3]);
        } finally {
            Spin(1000);
        }
    }

    static void StartThread(int round)
    {
        var thread = new Thread(() => Spin(round % 30 * 500000));
        thread.Start();
        thread.Join();
    }

    static void Emit(int round)
    {
        var method = new DynamicMethod("Emitted", typeof(int), Type.EmptyTypes);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldc_I4, round);
        code.Emit(OpCodes.Ret);
        Expect(((Func<int>)method.CreateDelegate(typeof(Func<int>)))() == round);
        Spin(3000000);
    }

    static void Main(string[] arguments)
    {
        Action<int>[] jobs = arguments[0] == "waits"
            ? new Action<int>[] { round => Wait(round, 5000), round => Wait(round, 100000) }
            : arguments[0] == "faults" ? new Action<int>[] { round => Throw(0) }
            : new Action<int>[] { Allocate, Allocate, Allocate, Throw, Throw, Throw, StartThread, Emit };
        var threads = new List<Thread>();
        foreach (Action<int> job in jobs)
            threads.Add(new Thread(() => {
                for (int round = 0; !isOver; round++)
                    job(round);
            }));
        threads.ForEach(thread => thread.Start());
        Console.Error.WriteLine("started");
        Thread.Sleep(1000 * int.Parse(arguments[1]));
        isOver = true;
        threads.ForEach(thread => thread.Join());
        Console.Error.WriteLine("mistakes " + mistakes);
    }
}
