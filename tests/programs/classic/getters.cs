using System.Runtime.CompilerServices;

class Order {
    public int Count { get; set; }
    public int Total => Count * 3;
}

static class Getters {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(Order order) => order.Total + 1;
}
