"""The kinds of member that a program is made of.

Each kind declares a type, and returns its lines with the templates that use it. It may call any
member declared before it.
"""

from .coder import Coder, Routine, Scope, block

NOUNS = [
    "Price",
    "Stock",
    "Route",
    "Ledger",
    "Basket",
    "Tariff",
    "Coupon",
    "Parcel",
    "Invoice",
    "Audit",
    "Quota",
    "Rebate",
]
VERBS = [
    "Total",
    "Apply",
    "Check",
    "Weigh",
    "Rank",
    "Count",
    "Settle",
    "Adjust",
    "Measure",
    "Convert",
    "Score",
    "Merge",
]

# Parameters, the arguments for them, and the integers that they offer to the body.
SIGNATURES = [
    ("int x", "$int", ["x"]),
    ("int x", "$int", ["x"]),
    ("int x, int y", "$int, $int", ["x", "y"]),
    ("Order order, int x", "$order, $int", ["x"]),
    ("Order order", "$order", []),
    ("int x, bool flag", "$int, $bool", ["x", "(flag ? 1 : 6)"]),
    ("string label, int x", '"total", $int', ["x", "label.Length"]),
    ("long big, double rate", "$int, 1.5", ["(int)big", "(int)(rate * 4)"]),
    (
        "int a, int b, int c, int d, int e, int f, int g",
        "$int, $atom, $small, $atom, $atom, $small, $atom",
        ["a", "c", "f", "g"],
    ),
]


class Members(Coder):
    def __init__(self, random):
        super().__init__(random)
        # Some authors ask for inlining everywhere, and most hardly ever.
        self.attributes = {
            "": 70,
            "[MethodImpl(MethodImplOptions.AggressiveInlining)] ": random.choice([8, 25, 120]),
            "[MethodImpl(MethodImplOptions.NoInlining)] ": random.choice([5, 12, 25]),
        }
        self.verb = ""

    def declare(self):
        """Adds a member of a random kind."""
        self.cost = 1
        self.verb = self.random.choice(VERBS)
        kind = self.pick(KINDS)
        lines, uses = kind(self, self.fresh(self.random.choice(NOUNS)))
        self.routines += [Routine(template, gives, self.cost) for template, gives in uses]
        return lines

    def method(self, head, scope):
        head = self.pick(self.attributes) + head
        if scope.gives != "void" and self.chance(0.45):
            return [self.fill(f"{head} => {self.result(scope)};", scope)]
        return block(head, self.body(scope))

    def unary(self, head, *integers, **changes):
        """A method from `int x` to int."""
        return self.method(head, Scope(integers=["x", *integers], **changes))

    def written(self, head, lines, scope):
        """A method whose outline is given."""
        return block(self.pick(self.attributes) + head, [self.fill(each, scope) for each in lines])

    def any_method(self, modifiers, *integers):
        parameters, arguments, offered = self.random.choice(SIGNATURES)
        gives = self.pick({"int": 70, "void": 20, "bool": 10})
        orders = ["order"] if "order" in parameters else []
        scope = Scope(gives, [*offered, *integers], orders=orders)
        lines = self.method(f"{modifiers} {gives} {self.verb}({parameters})", scope)
        return lines, f"{self.verb}({arguments})", gives

    def static(self, name):
        lines, call, gives = self.any_method("public static")
        return block(f"public static class {name}", lines), [(f"{name}.{call}", gives)]

    def overloads(self, name):
        head = f"public static int {self.verb}"
        lines = self.method(f"{head}(int x, int y)", Scope(integers=["x", "y"]))
        lines.append(self.fill(f"{head}(int x) => {self.verb}(x, $small);", Scope()))
        uses = [(f"{name}.{self.verb}({each})", "int") for each in ("$int", "$int, $int")]
        return block(f"public static class {name}", lines), uses

    def extension(self, name):
        head = f"public static int {self.verb}{name}(this Order order, int x)"
        lines = self.unary(head, orders=["order"])
        return block(f"public static class {name}", lines), [
            (f"$order.{self.verb}{name}($int)", "int")
        ]

    def holder(self, name, lines):
        """A class or a struct with one field."""
        kind = self.random.choice(["class", "sealed class", "struct"])
        fields = [
            "public int Amount;",
            f"public {name}(int amount) {{ Amount = amount; }}",
            f"public static {self.random.choice(['', 'readonly '])}{name} Shared = new {name}(7);",
        ]
        receiver = self.random.choice([f"{name}.Shared", f"new {name}($int)"])
        return block(f"public {kind} {name}", fields + lines), receiver

    def instance(self, name):
        lines, call, gives = self.any_method("public", "Amount")
        lines, receiver = self.holder(name, lines)
        return lines, [(f"{receiver}.{call}", gives)]

    def getter(self, name):
        accessor = self.method("get", Scope(integers=["Amount"]))
        lines, receiver = self.holder(name, block("public int Value", accessor))
        return lines, [(f"{receiver}.Value", "int")]

    def indexer(self, name):
        accessors = self.unary("get") + self.method("set", Scope("void", ["x", "value"]))
        lines = [f"public static readonly {name} Table = new {name}();"]
        lines += block("public int this[int x]", accessors)
        uses = [(f"{name}.Table[$int]", "int"), (f"{name}.Table[$int] = $int", "void")]
        return block(f"public class {name}", lines), uses

    def constructor(self, name):
        scope = Scope(integers=["x"], may_return=False)
        body = [*self.statements(scope, self.random.randint(0, 1))]
        body.append(self.fill("Amount = $value;", scope))
        lines = ["public readonly int Amount;", *self.written(f"public {name}(int x)", body, scope)]
        kind = self.random.choice(["class", "struct"])
        return block(f"public {kind} {name}", lines), [(f"new {name}($int).Amount", "int")]

    def operator(self, name):
        lines = [
            "public long Low, High, Extra;",
            f"public static implicit operator {name}(int x) => new {name} {{ Low = x, High = 2 }};",
            *self.written(
                f"public static {name} operator +({name} a, {name} b)",
                ["a.High = $value;", "a.Extra = b.Low;", "return a;"],
                Scope(integers=["(int)a.Low", "(int)b.Low"]),
            ),
        ]
        return block(f"public struct {name}", lines), [
            (f"(int)(({name})$atom + ({name})($int)).High", "int")
        ]

    def output(self, name):
        lines = self.written(
            f"public static bool Try{self.verb}(int x, out int result)",
            ["result = $value;", "return (result & 3) != 0;"],
            Scope(integers=["x"]),
        )
        call = f"{name}.Try{self.verb}($int, out State.Total)"
        return block(f"public static class {name}", lines), [(call, "bool")]

    def generic(self, name):
        sample = self.random.sample(['"text"', "State.Gate", "5", "2L", "Guid.Empty"], 2)
        integers = ["(item == null ? 0 : 3)", "(typeof(T) == typeof(string) ? 2 : 5)"]
        lines = self.unary(f"public static int {self.verb}<T>(T item, int x)", *integers)
        uses = [(f"{name}.{self.verb}({item}, $int)", "int") for item in sample]
        return block(f"public static class {name}", lines), uses

    def generic_class(self, name):
        sample = self.random.sample(["string", "Order", "int", "long", "List<int>"], 2)
        lines = [
            f"public static readonly {name}<T> Default = new {name}<T>();",
            "readonly T[] items = new T[3];",
            *self.unary(f"public int {self.verb}(int x)", "items.Length", "new T[2].Length"),
        ]
        uses = [(f"{name}<{each}>.Default.{self.verb}($int)", "int") for each in sample]
        return block(f"public class {name}<T>", lines), uses

    def alternatives(self, write):
        """Calls `write` for one to three members, of which each use runs only one."""
        start = most = self.cost
        lines = []
        count = self.random.randint(1, 3)
        for number in range(count):
            self.cost = start
            lines += write(number)
            most = max(most, self.cost)
        self.cost = most
        return lines, count

    def table(self, name, element, values):
        """Eight receivers, most of them alike, as profiles usually find."""
        weights = [self.random.choice([2, 12]), 1, 1][: len(values)]
        items = ", ".join(self.random.choices(values, weights, k=8))
        lines = [f"public static {element}[] All = {{ {items} }};"]
        lines.append(f"public static {element} Usual = All[0];")
        receiver = self.random.choice([f"{name}Table.All[$atom & 7]", f"{name}Table.Usual"])
        return block(f"public static class {name}Table", lines), receiver

    def virtual(self, name):
        head = f"int {self.verb}(int x)"
        lines = block(f"public class {name}", self.unary(f"public virtual {head}"))

        def derived(number):
            inherited = [f"base.{self.verb}(x)"] if self.chance(0.3) else []
            kind = self.random.choice(["class", "sealed class"])
            override = self.unary(f"public override {head}", *inherited)
            return block(f"public {kind} {name}Kind{number} : {name}", override)

        overrides, count = self.alternatives(derived)
        values = [f"new {name}Kind{number}()" for number in range(count)]
        table, receiver = self.table(name, name, [*values[:2], f"new {name}()"])
        return lines + overrides + table, [(f"{receiver}.{self.verb}($int)", "int")]

    def implementations(self, name):
        def implementation(number):
            kind = self.random.choice(["class", "sealed class", "struct"])
            head = self.pick({"public int ": 4, f"int I{name}.": 1}) + f"{self.verb}(int x)"
            return block(f"public {kind} {name}Kind{number} : I{name}", self.unary(head))

        lines, count = self.alternatives(implementation)
        lines.insert(0, f"public interface I{name} {{ int {self.verb}(int x); }}")
        return lines, [f"new {name}Kind{number}()" for number in range(count)]

    def interface(self, name):
        lines, values = self.implementations(name)
        table, receiver = self.table(name, f"I{name}", values)
        return lines + table, [(f"{receiver}.{self.verb}($int)", "int")]

    def constrained(self, name):
        lines, values = self.implementations(name)
        head = f"public static int Use<T>(T rule, int x) where T : I{name}"
        result = f"return rule.{self.verb}($int){self.random.choice(['', ' + 1'])};"
        use = self.written(head, [result], Scope(integers=["x"]))
        uses = [(f"{name}.Use({value}, $int)", "int") for value in values]
        return lines + block(f"public static class {name}", use), uses

    def delegate(self, name):
        values = []

        def target(number):
            form = self.random.choice(["static", "instance", "lambda"])
            if form == "lambda":
                values.append(f"{name}.Lambda{number}")
                line = f"public static Func<int, int> Lambda{number} = x => $value;"
                return [self.fill(line, Scope(integers=["x"]))]
            owner, modifier = (name, "static ") if form == "static" else (f"new {name}()", "")
            values.append(f"{owner}.{self.verb}{number}")
            return self.unary(f"public {modifier}int {self.verb}{number}(int x)")

        lines, _ = self.alternatives(target)
        table, receiver = self.table(name, "Func<int, int>", values)
        return block(f"public class {name}", lines) + table, [(f"{receiver}($int)", "int")]

    def event(self, name):
        lines = ["public static event Action<int> Changed = (Action<int>)First + Second;"]
        for handler in ("First", "Second"):
            lines += self.method(f"static void {handler}(int x)", Scope("void", ["x"]))
        lines.append("public static void Raise(int x) => Changed?.Invoke(x);")
        return block(f"public static class {name}", lines), [(f"{name}.Raise($int)", "void")]

    def closure(self, name):
        use, repeats = self.random.choice(
            [
                ("With(step, x)", 1),
                ("step(x) + step(x + 1)", 2),
                ("State.Order.Sizes.Max(step)", 2),
                ("State.Order.Counts.FindIndex(count => step(count) == 0)", 4),
            ]
        )
        step = self.fill("$value", Scope(integers=["x", "y"], repeats=repeats))
        body = [f"Func<int, int> step = y => {step};", f"return {use};"]
        lines = ["static int With(Func<int, int> step, int x) => step(x + 1);"]
        lines += self.written(f"public static int {self.verb}(int x)", body, Scope())
        return block(f"public static class {name}", lines), [(f"{name}.{self.verb}($int)", "int")]

    def local_function(self, name):
        local = self.method("int Step(int y)", Scope(integers=["x", "y"], repeats=2))
        body = [*local, "int first = Step($int);", "return Step(first);"]
        lines = self.written(f"public static int {self.verb}(int x)", body, Scope(integers=["x"]))
        return block(f"public static class {name}", lines), [(f"{name}.{self.verb}($int)", "int")]

    def iterator(self, name):
        scope = Scope(integers=["x"])
        lines = self.written(
            "static IEnumerable<int> Items(int x)", ["yield return $value;"] * 2, scope
        )
        body = ["foreach (int item in Items(x))", "    x += item;", "return x;"]
        lines += self.written(f"public static int {self.verb}(int x)", body, scope)
        return block(f"public static class {name}", lines), [(f"{name}.{self.verb}($int)", "int")]

    def asynchronous(self, name):
        body = ["int y = await Task.FromResult($int);", "return y + ($value);"]
        head = f"public static async Task<int> {self.verb}Async(int x)"
        lines = self.written(head, body, Scope(integers=["x"]))
        call = f"{name}.{self.verb}Async($int).GetAwaiter().GetResult()"
        return block(f"public static class {name}", lines), [(call, "int")]

    def disposable(self, name):
        lines = self.method("public void Dispose()", Scope("void", ["Amount"]))
        lines.insert(0, "public int Amount;")
        # On one line, because the call of Dispose has no line of its own.
        use = f"int {self.verb}(int x) {{ using (new {name} {{ Amount = x }}) return $value; }}"
        lines.append(self.fill(f"public static {use}", Scope(integers=["x"])))
        kind = self.random.choice(["sealed class", "struct"])
        return block(f"public {kind} {name} : IDisposable", lines), [
            (f"{name}.{self.verb}($int)", "int")
        ]

    def recursive(self, name):
        mutual = self.chance(0.3)
        again = "Again" if mutual else self.verb
        step = self.pick({f"{again}(depth - 1, $int)": 2, f"$int + {again}(depth - 1, x)": 3})
        scope = Scope(integers=["x", "depth"], repeats=3)
        body = ["if (depth == 0)", "    return $value;", f"return {step};"]
        lines = self.written(f"public static int {self.verb}(int depth, int x)", body, scope)
        if mutual:
            body = [f"return {self.verb}(depth, $int);"]
            lines += self.written("static int Again(int depth, int x)", body, scope)
        call = f"{name}.{self.verb}($atom & 3, $int)"
        return block(f"public static class {name}", lines), [(call, "int")]


KINDS = {
    Members.static: 34,
    Members.instance: 12,
    Members.getter: 5,
    Members.overloads: 2,
    Members.extension: 2,
    Members.indexer: 2,
    Members.constructor: 3,
    Members.operator: 2,
    Members.output: 2,
    Members.generic: 4,
    Members.generic_class: 3,
    Members.virtual: 5,
    Members.interface: 5,
    Members.constrained: 2,
    Members.delegate: 4,
    Members.event: 1,
    Members.closure: 3,
    Members.local_function: 2,
    Members.iterator: 1.5,
    Members.asynchronous: 1,
    Members.disposable: 1.5,
    Members.recursive: 3,
}
