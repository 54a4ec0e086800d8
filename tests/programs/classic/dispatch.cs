using System.Runtime.CompilerServices;

interface ISized {
    int Width();
}

class Shape {
    public virtual int Sides() => 0;
}

class Square : Shape, ISized {
    public override int Sides() => 4;
    public int Width() => 2;
}

sealed class Circle : Shape {
    public override int Sides() => 1;
}

static class Dispatch {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Run(Shape shape, ISized sized, Circle circle, int x) {
        x += shape.Sides();
        x += sized.Width();
        x += circle.Sides();
        return x;
    }
}
