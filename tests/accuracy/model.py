"""The objects that a program works on, and the ways in which they can be damaged."""

DAMAGES = [
    "order.Buyer = null",
    "order.Buyer.Home = null",
    "order.Buyer.Home.City = null",
    "order.Seller = null",
    "order.Prices = new int[1]",
    "order.Prices = null",
    "order.Parts = 0",
    'order.Note = ""; order.Counts.Clear()',
    "order.Scale = int.MaxValue; order.Limit = -1",
    "order.Tag = order.Note",
    "order = null",
]

# `@data TYPE NAME` becomes a field or a property, and `@class` a class that may be sealed.
SOURCE = """\
@class City {
    @data int Zip
}
@class Address {
    @data City City
    @data int Number
    public int Zip => City.Zip;
}
@class Customer {
    @data Address Home
    @data int Age
    public int Zip => Home.Zip;
}
@class Order {
    @data Customer Buyer
    @data Customer Seller
    @data int[] Prices
    @data int[] Sizes
    @data List<int> Counts
    @data string Note
    @data object Tag
    @data int Parts
    @data int Scale
    @data int Limit
    public int Zip => Buyer.Zip;
    public int SellerAge => Seller.Age;
    public int LastPrice => Prices[7];
    public City Destination => (City)Tag;
    public int this[int index] => PriceAt(index + 1);
    public int PriceAt(int index) => Prices[index & 7];
    public int CountAt(int index) => Counts[index & 3];
    public int Share(int amount) => amount / Parts;
    public int Scaled(int amount) => checked((amount & 255) * Scale);
    public int Allowed(int amount) {
        if (Limit < 0)
            throw new InvalidOperationException("no limit");
        return amount & Limit;
    }
}
public static class State {
    public static Order Order;
    public static int Total;
    public static readonly object Gate = new object();
    static Customer Someone(int age) =>
        new Customer { Age = age, Home = new Address { Number = 9, City = new City { Zip = 61 } } };
    public static Order Build(int damage) {
        var order = new Order {
            Buyer = Someone(30), Seller = Someone(47), Note = "rush", Tag = new City { Zip = 5 },
            Prices = new[] { 3, 14, 15, 92, 65, 35, 89, 79 }, Sizes = new[] { 4, 7 },
            Counts = new List<int> { 2, 7, 1, 8 }, Parts = 3, Scale = 5, Limit = 1023 };
        @damages
        return order;
    }
}"""


def model_source(random):
    lines = []
    for line in SOURCE.splitlines():
        directive, _, rest = line.strip().partition(" ")
        if directive == "@class":
            lines.append(f"public {random.choice(['', 'sealed '])}class {rest}")
        elif directive == "@data":
            if random.random() < 0.2:
                lines.append(f"    public {random.choice(['long', 'object'])} Spare{len(lines)};")
            lines.append(f"    public {rest}{random.choice([';', ' { get; set; }'])}")
        elif directive == "@damages":
            lines += [
                f"        if (damage == {number}) {{ {damage}; }}"
                for number, damage in enumerate(DAMAGES, 1)
            ]
        else:
            lines.append(line)
    return lines
