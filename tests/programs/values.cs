// Every kind of value. Before each stop it prints what expressions should give there, from the
// values themselves, as "EXPRESSION => TEXT".
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

struct Plain { public int X; public long Y; }

namespace Zoo
{
    enum Colour : byte { Red, Green = 7, Blue = 200 }
    enum Mood { Wild, Calm } // only ever a field, so CoreCLR never finishes loading it
    enum Debt : long { Deep = -5_000_000_000 }
    [Flags] enum Access { None = 0, Read = 1, Write = 2, Run = 4 }

    struct Point { public short X; public double Y; public string Label; }
    struct Segment { public Point From, To; public Colour Colour; }
    unsafe struct Packet { public fixed int Words[3]; }

    interface INamed { }
    class Tag : INamed { public int Number; }

    class Animal
    {
        protected int legs = 4;
        public string Name { get; set; }
        public Animal Friend;
    }

    class Dog : Animal, INamed
    {
        public new byte legs = 3;
        public Mood Mood = Mood.Calm;
        public System.IO.FileShare Share = System.IO.FileShare.Write;
        public Point Home;
        public int[] Meals;
        public int BaseLegs => base.legs;
    }

    class Crate<T> { public T Item; public KeyValuePair<T, int> Tagged; }

    class Shelf<T> : Crate<T[]>
    {
        public int count;

        public void Shared<U>(T first, U second, List<T> rest)
        {
            var pair = new KeyValuePair<T, U>(first, second);
            Truth.Is("this->count", count);
            Truth.Is("first", first);
            Truth.Is("second", second);
            Truth.Is("rest", rest);
            Truth.Is("rest->_size", rest.Count);
            Truth.Is("pair.value", pair.Value);
            Truth.Is("this->Item", Item);
            Truth.Is("$jit_object(this).Item[1]", Item[1]);
            Truth.Count += Truth.Stop("Shared");
        }
    }

    struct Counter
    {
        public int Value;

        public void Passed(ref int byReference, out string text, in Point point, Segment whole,
                           int a, int b, int c, int d, double onStack, ref int[] cells)
        {
            text = "out";
            Truth.Is("this->Value", Value);
            Truth.Is("byReference + 0", byReference);
            Truth.Is("$jit_length(text)", text.Length);
            Truth.Is("point.Y", point.Y);
            Truth.Is("whole.To.X", whole.To.X);
            Truth.Is("d", d);
            Truth.Is("onStack", onStack);
            Truth.Is("*cells", cells);
            Truth.Count += Truth.Stop("Passed");
        }
    }

    static class Truth
    {
        [DllImport("libc")] static extern int raise(int signal);
        public static bool Stops;
        public static int Count; // so that no stop is a tail call

        static string Show(object value)
        {
            switch (value)
            {
                case null: return "null";
                case bool flag: return flag ? "true" : "false";
                case char letter: return $"{(int)letter} u'{letter}'";
                case string text: return "\"" + text + "\"";
                case Enum member: return member.GetType().FullName + "." + member;
                case System.Collections.IList items:
                    return "{" + string.Join(", ", items.Cast<object>().Select(Show)) + "}";
                default: return Convert.ToString(value, CultureInfo.InvariantCulture);
            }
        }

        public static void Is(string expression, object value) =>
            Console.WriteLine(expression + " => " + Show(value));

        public static void Reads(string expression, string text) =>
            Console.WriteLine(expression + " => " + text);

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Stop(string name)
        {
            Console.WriteLine("stop " + name);
            Console.Out.Flush();
            return Stops ? raise(5) + 1 : 0;
        }
    }

    class Program
    {
        int field = 11;

        static unsafe void Primitives(int seed)
        {
            bool flag = seed > 0;
            char letter = (char)('a' + seed);
            sbyte tiny = (sbyte)-seed;
            byte small = (byte)(200 + seed);
            short half = (short)(-300 * seed);
            ushort wide = (ushort)(60000 + seed);
            uint natural = 4000000000u + (uint)seed;
            long big = long.MinValue + seed;
            ulong huge = ulong.MaxValue - (ulong)seed;
            float single = seed + 0.5f;
            double precise = seed - 0.125;
            IntPtr native = new IntPtr(-seed);
            decimal money = -79228162514264337593543.950m + seed;
            int? some = seed, none = null;
            int* pointer = &seed;
            Colour colour = Colour.Blue;
            Debt debt = Debt.Deep;
            Access access = Access.Read | Access.Run;
            Truth.Is("seed", seed); Truth.Is("flag", flag); Truth.Is("letter", letter);
            Truth.Is("tiny", tiny); Truth.Is("small", small); Truth.Is("half", half);
            Truth.Is("wide", wide); Truth.Is("natural", natural); Truth.Is("big", big);
            Truth.Is("huge", huge); Truth.Is("single", single); Truth.Is("precise", precise);
            Truth.Is("native", native); Truth.Is("money", money); Truth.Is("some", some);
            Truth.Is("none", none); Truth.Is("*pointer", *pointer); Truth.Is("colour", colour);
            Truth.Is("debt", debt); Truth.Is("(int) access", (int)access);
            Truth.Reads("access", "(Zoo.Access.Read | Zoo.Access.Run)");
            Truth.Is("colour == 'Zoo.Colour.Blue'", 1);
            Truth.Count += Truth.Stop("Primitives");
        }

        static void Sequences(int seed)
        {
            string text = "größe € " + seed + " 🙂", empty = "", missing = null;
            string lengthy = new string('x', 5) + string.Join("", Enumerable.Range(0, 100000));
            int[] numbers = { seed, -2, 3 }, nothing = { }, absent = null;
            long[] many = Enumerable.Range(0, 100000).Select(n => (long)n * seed).ToArray();
            string[] words = { "one", null, text };
            int[][] jagged = { numbers, null, new[] { 9 } };
            int[,] grid = { { 1, 2, 3 }, { 4, 5, seed } };
            var shifted = (int[,])Array.CreateInstance(typeof(int), new[] { 2, 2 }, new[] { -1, 5 });
            shifted[0, 5] = seed;
            Point[] points = { new Point { X = 1 }, new Point { X = 2, Label = "second" } };
            Colour[] colours = { Colour.Green, Colour.Red };
            object[] mixed = { seed, "two", 3.5, Colour.Blue, numbers, null };
            var list = new List<int>(50) { 10, 20, seed };
            var names = new List<string> { "a", "b" };
            IEnumerable<string> hidden = names;
            var slice = new Span<int>(numbers, 1, 2);
            Truth.Is("text", text); Truth.Is("empty", empty); Truth.Is("missing", missing);
            Truth.Is("text.Length", text.Length); Truth.Is("text.chars[1]", text[1]);
            Truth.Is("missing == 0", 1);
            Truth.Reads("-elements 8 -- lengthy", "\"" + lengthy.Substring(0, 8) + "\"...");
            Truth.Is("numbers", numbers); Truth.Is("numbers[1]", numbers[1]);
            Truth.Reads("nothing", "int[] of length 0"); Truth.Is("absent", absent);
            Truth.Is("&absent == 0", 1); Truth.Is("&numbers == 0", 0); Truth.Is("*numbers@2", numbers.Take(2).ToArray());
            Truth.Reads("-elements 2 -- many", $"{{{many[0]}, {many[1]}...}}");
            Truth.Is("many[99999]", many[99999]); Truth.Is("$jit_length(many)", many.Length);
            Truth.Is("words", words); Truth.Is("words[2]", words[2]);
            Truth.Is("jagged", jagged); Truth.Is("jagged[2][0]", jagged[2][0]);
            Truth.Is("grid[1][2]", grid[1, 2]); Truth.Is("shifted[0][5]", shifted[0, 5]);
            Truth.Reads("shifted", $"{{[-1,5] = 0, [-1,6] = 0, [0,5] = {seed}, [0,6] = 0}}");
            Truth.Is("points[1].Label", points[1].Label); Truth.Is("colours", colours);
            Truth.Is("mixed", mixed); Truth.Is("list", list); Truth.Is("hidden", hidden);
            Truth.Is("list->_items[2]", list[2]); Truth.Is("$jit_length(names)", names.Count);
            Truth.Is("$_streq($jit_string(words[0]), \"one\")", 1);
            if (Type.GetType("Mono.Runtime") == null) Truth.Is("slice", slice.ToArray());
            Truth.Count += Truth.Stop("Sequences");
        }

        unsafe void Objects(int seed)
        {
            var plain = new Plain { X = seed, Y = -1 };
            var segment = new Segment { To = { X = 5, Y = 2.5, Label = "to" }, Colour = Colour.Green };
            var dog = new Dog { Name = "Rex", Home = segment.To, Meals = new[] { seed, 8 } };
            dog.Friend = new Animal { Name = "Tom", Friend = dog };
            Animal animal = dog;
            INamed named = dog;
            INamed tagged = new Tag { Number = seed };
            object boxed = plain;
            var tuple = (seed, "second");
            var crate = new Crate<Dog> { Item = dog, Tagged = new KeyValuePair<Dog, int>(dog, seed) };
            Packet packet = default;
            packet.Words[2] = seed;
            Truth.Is("this->field", field);
            Truth.Reads("plain", $"{{X = {plain.X}, Y = {plain.Y}}}");
            Truth.Reads("boxed", $"{{X = {plain.X}, Y = {plain.Y}}}");
            Truth.Is("segment.To.Y", segment.To.Y); Truth.Is("segment.Colour", segment.Colour);
            Truth.Is("dog->Name", dog.Name); Truth.Is("dog.Home.Label", dog.Home.Label);
            Truth.Is("dog->legs", dog.legs); Truth.Is("dog->Animal__legs", dog.BaseLegs);
            Truth.Is("dog->Meals[1]", dog.Meals[1]); Truth.Is("dog->Meals", dog.Meals);
            Truth.Is("dog->Friend->Friend->Name", dog.Friend.Friend.Name);
            Truth.Is("$jit_object(named).Home.X", dog.Home.X);
            Truth.Is("$jit_type(animal)", animal.GetType().FullName);
            Truth.Is("(('Zoo.Dog' *) animal)->legs", dog.legs);
            Truth.Reads("dog->Mood", "Zoo.Mood.Calm");
            Truth.Reads("dog->Share", "System.IO.FileShare.Write");
            Truth.Reads("*tagged", $"Zoo.Tag = {{Number = {seed}}}");
            Truth.Is("tuple.Item2", tuple.Item2);
            Truth.Is("crate->Tagged.key->Name", crate.Tagged.Key.Name);
            Truth.Is("packet.Words.FixedElementField[2]", packet.Words[2]);
            Truth.Count += Truth.Stop("Objects");
        }

        static void Scopes(int seed)
        {
            int outer = seed;
            for (int before = 0; before < 1; before++) { long twin = before; outer += (int)twin; }
            for (int step = 4; step < 5; step++)
            {
                string twin = "inner" + step;
                Truth.Is("twin", twin); Truth.Is("step", step); Truth.Is("outer", outer);
                Truth.Reads("before", "No symbol \"before\" in current context.");
                Truth.Count += Truth.Stop("Scopes");
            }
        }

        static void Handlers(int seed)
        {
            int before = seed * 2;
            try { throw new InvalidOperationException("outer", new FormatException("inner")); }
            catch (Exception caught)
            {
                Truth.Is("before", before); Truth.Is("seed", seed);
                Truth.Is("caught->_innerException->_message", caught.InnerException.Message);
                Truth.Count += Truth.Stop("Handlers");
            }
        }

        void Captures(int seed)
        {
            string shared = "captured";
            Action<int> lambda = own =>
            {
                seed += own;
                Truth.Is("own", own); Truth.Is("seed", seed); Truth.Is("shared", shared);
                Truth.Is("this->field", field);
                Truth.Count += Truth.Stop("Lambda");
            };
            lambda(100);
            Truth.Is("seed", seed); Truth.Is("shared", shared);
            Truth.Count += Truth.Stop("Captures");
        }

        static void Locals(int seed)
        {
            long total = seed;
            Add(5);
            void Add(int amount)
            {
                total += amount;
                Truth.Is("total", total); Truth.Is("amount", amount);
                Truth.Count += Truth.Stop("LocalFunction");
            }
        }

        IEnumerable<int> Iterates<T>(T item, int limit)
        {
            for (int earlier = 1; earlier < limit; earlier++) yield return earlier;
            for (int later = 8; later < 10; later++)
            {
                yield return later;
                if (later == 8) continue;
                Truth.Is("item", item); Truth.Is("limit", limit); Truth.Is("later", later);
                Truth.Is("this->field", field);
                Truth.Reads("earlier", "No symbol \"earlier\" in current context.");
                Truth.Count += Truth.Stop("Iterator");
            }
        }

        static async Task Awaits(string request)
        {
            var started = new Plain { X = request.Length };
            await Task.Yield();
            int fresh = started.X + 1;
            Truth.Is("request", request); Truth.Is("started.X", started.X); Truth.Is("fresh", fresh);
            Truth.Count += Truth.Stop("Async");
        }

        static void Main(string[] arguments)
        {
            Console.OutputEncoding = new System.Text.UTF8Encoding(false);
            Truth.Stops = arguments.Length == 0;
            int seed = int.Parse("3");
            Primitives(seed);
            Sequences(seed);
            new Program().Objects(seed);
            new Shelf<string> { count = 6, Item = new[] { "p", "q" } }
                .Shared("first", 2.25, new List<string> { "rest" });
            int number = 42;
            int[] cells = { 6, 7 };
            new Counter { Value = 9 }.Passed(ref number, out _, new Point { Y = 0.75 },
                new Segment { To = { X = -8 } }, 1, 2, 3, 4, 6.5, ref cells);
            Scopes(seed);
            Handlers(seed);
            new Program().Captures(seed);
            Locals(seed);
            new Program().Iterates("item", 3).ToList();
            Awaits("request").Wait();
        }
    }
}
