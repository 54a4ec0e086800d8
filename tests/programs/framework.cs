// Has the framework call back, or throw, from deep inside many of its parts. At each such moment
// it stops for a debugger or, given an argument, prints the stack that .NET itself sees.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Diagnostics;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using System.Xml;
using System.Xml.Linq;

class Item(int rank) : IComparable<Item>, IComparable, IEquatable<Item>, IFormattable
{
    public int Rank => Tour.Here(rank);
    public int CompareTo(Item other) => Rank - other.Rank;
    public int CompareTo(object other) => Rank - ((Item)other).Rank;
    public bool Equals(Item other) => Rank == other.Rank;
    public override bool Equals(object other) => Rank == ((Item)other).Rank;
    public override int GetHashCode() => Rank / 2;
    public override string ToString() => Rank > 0 ? "item" : "";
    public string ToString(string format, IFormatProvider provider) => Rank > 0 ? "item" : "";
}

class WatchedStream(string text = "") : Stream
{
    readonly MemoryStream inner = new(Encoding.UTF8.GetBytes(text));
    public override bool CanRead => true;
    public override bool CanSeek => false;
    public override bool CanWrite => true;
    public override long Length => 0;
    public override long Position { get => 0; set { } }
    public override void Flush() { }
    public override long Seek(long offset, SeekOrigin origin) => 0;
    public override void SetLength(long value) { }
    public override void Write(byte[] buffer, int offset, int count) => GC.KeepAlive(Tour.Here(buffer));
    public override int Read(byte[] buffer, int offset, int count) =>
        Tour.Here(inner.Read(buffer, offset, Math.Min(count, 12))) + Tour.Zero;
}

static class Tour
{
    const int TrapSignal = 5;
    const int StopsInEachPart = 6;

    [DllImport("libc")] static extern int raise(int signal);

    public static int Zero;
    static bool prints;
    static int part, stopsLeft;

    static string Name(Type type) =>
        (type.DeclaringType != null ? Name(type.DeclaringType) + "." : type.Namespace != null ? type.Namespace + "." : "")
        + type.Name;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Here<T>(T value)
    {
        if (stopsLeft == 0) return value;
        int left = stopsLeft - 1;
        stopsLeft = 0;
        Console.WriteLine($"stop {part}.{StopsInEachPart - left}");
        if (!prints) raise(TrapSignal);
        else
            foreach (var method in new StackTrace().GetFrames().Select(frame => frame.GetMethod()))
                if (method.DeclaringType != null)
                    Console.WriteLine($"frame {Name(method.DeclaringType)}.{method.Name}");
        stopsLeft = left;
        return value;
    }

    static Item[] Items(int count = 4) => Enumerable.Range(0, count).Select(index => new Item(index * 7 % 5)).ToArray();

    static readonly Action[] Parts =
    [
        () => Array.Sort(Items()),
        () => Array.Sort((Array)Items(3)),
        () => Items(20).ToList().Sort((left, right) => left.CompareTo(right)),
        () => Array.BinarySearch(Items(), new Item(3)),
        () => Items().ToList().Remove(new Item(4)),
        () => Items().ToHashSet().UnionWith(Items()),
        () => Items().ToDictionary(item => item).ContainsKey(new Item(2)),
        () => new SortedSet<Item>(Items(2)).Add(new Item(9)),
        () => new SortedDictionary<Item, string> { [new(1)] = "", [new(2)] = "" }.Remove(new Item(1)),
        () => new Hashtable { [new Item(1)] = 1 }.ContainsKey(new Item(1)),
        () => new ConcurrentDictionary<Item, string>().GetOrAdd(new Item(1), item => Here("")),
        () => ImmutableHashSet.Create(Items(2)).Contains(new Item(2)),
        () => ImmutableSortedSet.Create(Items(2)).Add(new Item(1)),
        () => Items(2).OrderBy(item => item).ThenBy(item => item.ToString()).ToList(),
        () => Items(2).GroupBy(item => item).Select(group => group.Key).Distinct().ToArray(),
        () => Items(2).Join(Items(2), item => item, item => item, (left, right) => left).Count(),
        () => Items().Where(item => item.Rank > 0).Select(item => item.ToString()).Last(),
        () => Items().Max(),
        () => new ObservableCollection<Item>(Items()).Contains(new Item(4)),
        () => Tuple.Create(new Item(1), new Item(2)).ToString(),
        () => string.Format("{0} {1,8:x}", new Item(1), new Item(2)),
        () => string.Join(",", (object[])Items(2)),
        () => new StringBuilder().Append(new Item(1)).AppendFormat("{0}", new Item(1)).Append($"{new Item(1)}"),
        () => new Lazy<string>(() => Here("")).Value.Trim(),
        () => new ThreadLocal<string>(() => Here("")).Value.Trim(),
        () => Regex.Replace("a1b2", @"\d", match => Here("")),
        () => new Task(() => Here("")).RunSynchronously(),
        () => { var source = new TaskCompletionSource(); source.Task.ContinueWith(_ => Here(""), TaskContinuationOptions.ExecuteSynchronously); source.SetResult(); },
        () => { var source = new CancellationTokenSource(); source.Token.Register(() => Here("")); source.Cancel(); },
        () => new StreamReader(new WatchedStream("one\ntwo\nthree\nfour")).ReadToEnd(),
        () => new BinaryReader(new BufferedStream(new WatchedStream("\u0010 a string of some length"))).ReadString(),
        () => { using var writer = new StreamWriter(new GZipStream(new WatchedStream(), CompressionLevel.Fastest)); writer.Write("text"); },
        () => XDocument.Load(new WatchedStream("<shop open='yes'><item price='1'>tea &amp; cake</item><!-- end --></shop>")),
        () => new XmlDocument().Load(new WatchedStream("<?xml version='1.0'?><shop><![CDATA[ some raw text ]]></shop>")),
        () => new XElement("shop", new Item(1)).Save(new WatchedStream()),
        () => JsonDocument.Parse(new WatchedStream("{\"prices\": [1, 2, 3]}")),
        () => new List<string>().RemoveAt(1),
        () => new List<string>().GetRange(-1, 0),
        () => new List<string>().GetRange(0, -1),
        () => new Dictionary<string, string> { { "a", "" }, { "a", "" } }.Clear(),
        () => new Dictionary<string, string>()["a"].Trim(),
        () => new Queue<string>().Dequeue(),
        () => "text".Substring(9),
        () => "text".Remove(1, 9),
        () => "text".IndexOf("t", 9, StringComparison.Ordinal),
        () => "text".CopyTo(0, new char[1], 0, 4),
        () => new StringBuilder().Insert(3, "text"),
        () => int.Parse("ten"),
        () => byte.Parse("300"),
        () => Convert.ToInt16(1 << 20),
        () => Convert.FromBase64String("!"),
        () => Guid.Parse("guid"),
        () => new DateTime(2000, 13, 1).ToString(),
        () => DateTime.MaxValue.AddDays(1),
        () => TimeSpan.Parse("1:99"),
        () => Version.Parse("1.x"),
        () => new Uri("http://"),
        () => Enum.Parse(typeof(DayOfWeek), "Someday"),
        () => new MemoryStream().Read(new byte[1], 2, 1),
        () => new MemoryStream(new byte[1], false).WriteByte(1),
        () => new BinaryReader(new MemoryStream()).ReadInt32(),
        () => new UTF8Encoding(false, true).GetString([0xff]),
        () => File.ReadAllText("/no/such/file"),
        () => new string[0].First(),
        () => new Regex("(a"),
        () => XElement.Parse("<a></b>"),
        () => JsonDocument.Parse("[1,"),
        () => JsonDocument.Parse("1").RootElement.GetString(),
        () => string.Format("{1}", 0),
    ];

    static void Main(string[] arguments)
    {
        prints = arguments.Length > 0;
        AppDomain.CurrentDomain.FirstChanceException += (_, _) => GC.KeepAlive(Here(""));
        for (part = 0; part < Parts.Length; part++)
        {
            stopsLeft = StopsInEachPart;
            try { Parts[part](); }
            catch (Exception) { }
        }
    }
}
