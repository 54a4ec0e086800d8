// Emits methods whose names hold what a shell, GDB, JSON or a terminal would act on. Outer inlines
// Inner, whose callee throws an exception with such a message.
using System;
using System.Reflection;
using System.Reflection.Emit;

public static class AwkwardNames
{
    const string Noise = " \"it's\" %s \\ $(touch ran) `touch ran`\nshell touch ran\n\u001b[2J<b>";

    static MethodBuilder Define(TypeBuilder type, string name) =>
        type.DefineMethod(name + Noise, MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(Func<int>)]);

    static void Main()
    {
        AssemblyBuilder assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.Run);
        TypeBuilder type = assembly.DefineDynamicModule("Emitted").DefineType("Odd", TypeAttributes.Public);
        MethodBuilder inner = Define(type, "Inner");
        inner.SetImplementationFlags(MethodImplAttributes.AggressiveInlining);
        Emit(inner, typeof(Func<int>).GetMethod("Invoke"));
        Emit(Define(type, "Outer"), inner);
        Func<int> fail = () => throw new InvalidOperationException(Noise);
        try
        {
            type.CreateType().GetMethod("Outer" + Noise).CreateDelegate<Func<Func<int>, int>>()(fail);
        }
        catch (InvalidOperationException)
        {
        }
    }

    static void Emit(MethodBuilder method, MethodInfo callee)
    {
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Call, callee);
        code.Emit(OpCodes.Ldc_I4_1);
        code.Emit(OpCodes.Add);
        code.Emit(OpCodes.Ret);
    }
}
