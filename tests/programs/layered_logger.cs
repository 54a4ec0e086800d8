// A logger that takes the layer from an attribute on the class of its caller, which here is a base
// class. `Store` ends by calling the method that is inlined, so curing that alone is not enough.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

[AttributeUsage(AttributeTargets.Class, Inherited = false)]
class LayerAttribute : Attribute
{
    public readonly string Name;
    public LayerAttribute(string name) { Name = name; }
}

static class Log
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Write()
    {
        Type caller = new StackFrame(1).GetMethod().DeclaringType;
        var layer = (LayerAttribute)Attribute.GetCustomAttribute(caller, typeof(LayerAttribute));
        Console.WriteLine("layer: " + (layer == null ? "none" : layer.Name));
    }
}

[Layer("data")]
abstract class Repository
{
    protected int saved;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    protected void Save()
    {
        Log.Write();
        saved++;
    }

    public abstract void Store();
}

[Layer("orders")]
class Orders : Repository
{
    public override void Store() => Save();
}

static class Program
{
    static Repository repository = new Orders();

    static void Main()
    {
        for (int order = 0; order < 3; order++)
            repository.Store();
    }
}
