// Prints, for each method on the way to the stop, what reflection says of its attributes and of
// its type's, in the form of `jit bt -attributes -json`.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Layers
{
    enum Level : short { Low = -1, High = 300 }
    [Flags] enum Rights : ulong { Read = 1, Write = 2, Huge = 1ul << 63 }

    class LayerAttribute : Attribute
    {
        public enum Inner : byte { First, Second }
        public LayerAttribute(string name) { }
        public LayerAttribute(Level level, Type type, params object[] rest) { }
        public Rights Rights;
        public object Any { get; set; }
        public Inner[] Inners { get; set; }
        public System.Net.HttpStatusCode Status { get; set; }
    }

    class KindsAttribute : Attribute
    {
        public KindsAttribute(bool flag, char letter, sbyte tiny, ulong huge, float single,
                              double real, string none, int[] numbers, string[] absent,
                              System.IO.FileAccess access) { }
    }

    [Layer("data \"größe\"\u001b[31m"), Obsolete]
    static class Store
    {
        [DllImport("libc")] static extern int raise(int signal);

        [Layer(Level.High, typeof(LayerAttribute.Inner), 1, "two", Level.Low, new[] { 3L }, null,
               Rights = Rights.Read | Rights.Huge, Any = (Level)7,
               Inners = new[] { LayerAttribute.Inner.Second },
               Status = System.Net.HttpStatusCode.NotFound)]
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Save(bool stops) => stops ? raise(5) + 1 : 0;
    }

    [Layer("service")]
    static class Service
    {
        [Kinds(true, 'é', -5, ulong.MaxValue, 0.1f, -Math.PI, null, new[] { 1, 2 }, null,
               System.IO.FileAccess.ReadWrite)]
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static int Order(bool stops) => Store.Save(stops) + 1;

        [Layer("async")]
        public static async Task<int> OrderAsync(bool stops)
        {
            await Task.CompletedTask;
            return Order(stops) + 1;
        }
    }

    static class Program
    {
        static string Quote(string text) =>
            "\"" + string.Concat(text.Select(unit => $"\\u{(int)unit:x4}")) + "\"";

        static string List(IEnumerable<string> items) => string.Join(",", items);

        static string Value(CustomAttributeTypedArgument argument)
        {
            string plain = Convert.ToString(argument.Value, CultureInfo.InvariantCulture);
            if (argument.ArgumentType.IsEnum)
            {
                string names = Enum.ToObject(argument.ArgumentType, argument.Value).ToString();
                var list = names == plain ? "" : List(names.Split(',').Select(n => Quote(n.Trim())));
                string name = Quote(argument.ArgumentType.FullName.Replace('+', '.'));
                return $"{{\"enum\":{name},\"value\":{plain},\"names\":[{list}]}}";
            }
            switch (argument.Value)
            {
                case null: return "null";
                case string text: return Quote(text);
                case char _: return $"{{\"char\":{Quote(plain)}}}";
                case Type type: return $"{{\"typeof\":{Quote(type.FullName)}}}";
                case IEnumerable<CustomAttributeTypedArgument> items: return $"[{List(items.Select(Value))}]";
                default: return plain.ToLowerInvariant();
            }
        }

        static string Describe(MemberInfo member) => "[" + List(member.CustomAttributes.Select(attribute =>
            $"{{\"type\":{Quote(attribute.AttributeType.FullName)},\"complete\":true," +
            $"\"arguments\":[{List(attribute.ConstructorArguments.Select(Value))}],\"named\":{{" +
            List(attribute.NamedArguments.Select(n => Quote(n.MemberName) + ":" + Value(n.TypedValue))) +
            "}}")) + "]";

        static void Reflect()
        {
            var methods = typeof(Store).GetMethods().Concat(typeof(Service).GetMethods());
            Console.WriteLine("{" + List(methods.Where(method => method.IsStatic).Select(method =>
                $"{Quote(method.DeclaringType.FullName + "." + method.Name)}:" +
                $"{{\"method\":{Describe(method)},\"type\":{Describe(method.DeclaringType)}}}")) + "}");
        }

        static void Main(string[] arguments)
        {
            if (arguments.Length > 0) Reflect();
            else Service.OrderAsync(true).Wait();
        }
    }
}
