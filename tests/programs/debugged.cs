// Breakpoints, stepping and exceptions. The first argument names the scene.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Post
{
    sealed class LostParcelException : InvalidOperationException
    {
        public LostParcelException(string message, Exception inner) : base(message, inner) { }
    }

    sealed class Label { public int Zone; }

    sealed class Parcel
    {
        public Label Label;
        public int Zone => Label.Zone;
    }

    sealed class Bag<T>
    {
        public T Item;
        [MethodImpl(NoInlining)] public void Put(T item) => Item = item;
    }

    interface IScale { int Weigh(int grams); }

    sealed class Scale : IScale
    {
        [MethodImpl(NoInlining)]
        public int Weigh(int grams)
        {
            return grams + Office.Tare; // weighs
        }
    }

    static class Office
    {
        public static int Tare;
        public static int Stamped;

        [MethodImpl(AggressiveInlining)]
        public static void Stamp(int value)
        {
            Stamped += value; // stamps
            Volatile.Write(ref Tare, Stamped & 7); // adjusts
        }

        [MethodImpl(NoInlining)] public static int Rate(int grams) => grams + Tare;
        [MethodImpl(NoInlining)] public static int Rate(string zone, int grams) => zone.Length + grams;

        [MethodImpl(NoInlining)]
        public static void Send(int value)
        {
            Stamp(value); // first stamp
            Stamp(value + 1); // second stamp
            Rate(value); // rates
        } // sent

        [MethodImpl(NoInlining)]
        public static void Sort(int turns)
        {
            Stamped = 0;
            for (int turn = 0; turn < turns; turn++)
                Stamped ^= turn;
        }

        [MethodImpl(AggressiveInlining)]
        public static void Lose(int code)
        {
            if (code > 0)
                throw new LostParcelException("parcel \u001b[31m7", new FormatException("bad zip")); // throws
        }

        [MethodImpl(NoInlining)] public static int Route(Parcel parcel) => parcel.Zone + 1; // routes
    }

    static class Program
    {
        [MethodImpl(NoInlining)]
        static void Calls()
        {
            for (int round = 0; round < 5; round++)
            {
                for (int call = 0; call < 20; call++)
                    Office.Send(call);
                Thread.Sleep(60); // lets later tiers arrive
            }
            Office.Sort(200000);
            Office.Rate("north", 1);
            new Bag<int>().Put(1);
            new Bag<long>().Put(2);
            new Bag<string>().Put("three");
            Console.WriteLine(Version.Parse("1.2").Minor);
        }

        [MethodImpl(NoInlining)]
        static void Steps(IScale scale, Func<int, int> fee)
        {
            Office.Send(1); // sends
            int grams = scale.Weigh(2); // calls interface
            Office.Stamped += fee(grams); // calls delegate
            try
            {
                Fail(); // fails
            }
            catch (LostParcelException) // catches
            {
                Office.Stamped++; // recovers
            }
            Office.Sort(1); // sorts
        }

        [MethodImpl(NoInlining)] static int Fee(int grams) => grams * Office.Tare; // charges
        [MethodImpl(NoInlining)] static void Fail() => Office.Lose(Office.Tare + 1); // loses
        [MethodImpl(NoInlining)] static void InCatch() => Office.Stamped++;
        [MethodImpl(NoInlining)] static void AfterCatch() => Office.Stamped++;

        [MethodImpl(NoInlining)]
        static void Throws()
        {
            try { throw new TimeoutException("late"); } // times out
            catch (TimeoutException) { }
            try { Office.Route(new Parcel()); }
            catch (NullReferenceException) { }
            try
            {
                try { Fail(); }
                catch (LostParcelException lost) { throw new ApplicationException("wrapped", lost); }
            }
            catch (ApplicationException) { InCatch(); }
            AfterCatch();
            Fail();
            AfterCatch();
        }

        static void Main(string[] arguments)
        {
            Office.Tare = 5;
            if (arguments[0] == "calls")
                Calls();
            else if (arguments[0] == "steps")
                Steps(new Scale(), Fee);
            else
                Throws();
        }
    }
}
