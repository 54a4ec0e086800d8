// Prints what System.Reflection.Metadata finds in the assemblies named on standard input, in the
// form of tests/tools/metadata_dump.c.
using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.RegularExpressions;

// Types in the style of C#, without namespaces.
class TypeNames(MetadataReader reader) : ISignatureTypeProvider<string, MethodDefinition>
{
    static readonly Dictionary<string, string> Keywords =
        ("Void:void Boolean:bool Char:char SByte:sbyte Byte:byte Int16:short UInt16:ushort Int32:int " +
         "UInt32:uint Int64:long UInt64:ulong Single:float Double:double String:string IntPtr:nint " +
         "UIntPtr:nuint Object:object Decimal:decimal TypedReference:TypedReference")
        .Split(' ').Select(pair => pair.Split(':')).ToDictionary(pair => pair[0], pair => pair[1]);

    // A name stays in parts, joined by this, until its generic arguments are known.
    const char Nesting = '\u0001';

    // As the kind of a type that only encloses another, and so gets no keyword.
    const byte Enclosing = 0xff;

    string Name(StringHandle space, StringHandle name, byte kind) =>
        kind != Enclosing && reader.StringComparer.Equals(space, "System")
            ? Keywords.GetValueOrDefault(reader.GetString(name), reader.GetString(name))
            : reader.GetString(name);

    public string GetTypeFromDefinition(MetadataReader _, TypeDefinitionHandle handle, byte kind)
    {
        var type = reader.GetTypeDefinition(handle);
        return type.GetDeclaringType().IsNil
            ? Name(type.Namespace, type.Name, kind)
            : GetTypeFromDefinition(_, type.GetDeclaringType(), Enclosing) + Nesting + reader.GetString(type.Name);
    }

    public string GetTypeFromReference(MetadataReader _, TypeReferenceHandle handle, byte kind)
    {
        var type = reader.GetTypeReference(handle);
        return type.ResolutionScope.Kind != HandleKind.TypeReference
            ? Name(type.Namespace, type.Name, kind)
            : GetTypeFromReference(_, (TypeReferenceHandle)type.ResolutionScope, Enclosing) + Nesting + reader.GetString(type.Name);
    }

    public string GetGenericInstantiation(string generic, ImmutableArray<string> arguments)
    {
        var parts = generic.Split(Nesting);
        int used = 0;
        for (int index = 0; index < parts.Length; index++)
        {
            var arity = Regex.Match(parts[index], @"`(\d+)$");
            int count = index == parts.Length - 1 ? arguments.Length - used
                : arity.Success ? int.Parse(arity.Groups[1].Value) : 0;
            parts[index] = parts[index][..^arity.Length];
            if (count > 0)
                parts[index] += $"<{string.Join(", ", arguments.Skip(used).Take(count))}>";
            used += count;
        }
        return string.Join('.', parts);
    }

    public static string Finish(string text) =>
        Regex.Replace(text.Replace(Nesting, '.'), "<[^<>]+>F[0-9A-F]+__", "");

    string Parameter(GenericParameterHandleCollection parameters, int index) =>
        reader.GetString(reader.GetGenericParameter(parameters[index]).Name);

    public string GetGenericMethodParameter(MethodDefinition method, int index) =>
        Parameter(method.GetGenericParameters(), index);
    public string GetGenericTypeParameter(MethodDefinition method, int index) =>
        Parameter(reader.GetTypeDefinition(method.GetDeclaringType()).GetGenericParameters(), index);
    public string GetTypeFromSpecification(MetadataReader _, MethodDefinition method, TypeSpecificationHandle handle, byte kind) =>
        reader.GetTypeSpecification(handle).DecodeSignature(this, method);
    public string GetFunctionPointerType(MethodSignature<string> signature) =>
        $"delegate*<{string.Join(", ", signature.ParameterTypes.Add(signature.ReturnType))}>";
    public string GetPrimitiveType(PrimitiveTypeCode code) => Keywords[code.ToString()];
    public string GetArrayType(string item, ArrayShape shape) => $"{item}[{new string(',', shape.Rank - 1)}]";
    public string GetSZArrayType(string item) => item + "[]";
    public string GetByReferenceType(string type) => "ref " + type;
    public string GetPointerType(string type) => type + "*";
    public string GetPinnedType(string type) => type;
    public string GetModifiedType(string modifier, string type, bool isRequired) => type;
}

// An opcode of System.Reflection.Emit, with its short form undone.
class Instruction
{
    public readonly OpCode Code;
    public readonly string Name;
    public readonly long Implied;

    public Instruction(OpCode code)
    {
        Code = code;
        var form = Regex.Match(code.Name, @"^(ldarg|ldloc|stloc|ldc\.i4)\.(m1|\d)$");
        Name = form.Success ? form.Groups[1].Value : Regex.Replace(code.Name, @"\.s$", "");
        Implied = form.Success ? long.Parse(form.Groups[2].Value.Replace('m', '-')) : 0;
    }

    public static int Slots(StackBehaviour behaviour) =>
        behaviour is StackBehaviour.Varpop or StackBehaviour.Varpush ? -1
        : behaviour is StackBehaviour.Pop0 or StackBehaviour.Push0 ? 0
        : behaviour.ToString().Split('_').Length;
}

static class Oracle
{
    static readonly StreamWriter Output = new(Console.OpenStandardOutput());
    static readonly Dictionary<int, (Instruction Form, int Pops, int Pushes)> Instructions =
        typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)).ToDictionary(
            code => (int)(ushort)code.Value,
            code => (new Instruction(code), Instruction.Slots(code.StackBehaviourPop),
                     Instruction.Slots(code.StackBehaviourPush)));

    static void Mix(ref ulong sum, long value) => sum = sum * 1000003 + (ulong)value;

    static ulong Checksum(BlobReader code)
    {
        ulong sum = 0;
        while (code.RemainingBytes > 0)
        {
            Mix(ref sum, code.Offset);
            int first = code.ReadByte();
            var (form, pops, pushes) = Instructions[first == 0xfe ? 0xfe00 | code.ReadByte() : first];
            foreach (char letter in form.Name) Mix(ref sum, letter);
            Mix(ref sum, pops);
            Mix(ref sum, pushes);
            long operand = form.Code.OperandType switch
            {
                OperandType.InlineNone => form.Implied,
                OperandType.ShortInlineI => code.ReadSByte(),
                OperandType.ShortInlineVar => code.ReadByte(),
                OperandType.InlineVar => code.ReadUInt16(),
                OperandType.InlineI => code.ReadInt32(),
                OperandType.InlineI8 or OperandType.InlineR => code.ReadInt64(),
                OperandType.ShortInlineR => BitConverter.DoubleToInt64Bits(code.ReadSingle()),
                OperandType.ShortInlineBrTarget => code.ReadSByte() + code.Offset,
                OperandType.InlineBrTarget => code.ReadInt32() + code.Offset,
                _ => code.ReadUInt32(),
            };
            Mix(ref sum, operand);
            if (form.Code.OperandType == OperandType.InlineSwitch)
                for (long end = code.Offset + 4 * operand; code.Offset < end;)
                    Mix(ref sum, end + code.ReadInt32());
        }
        return sum;
    }

    static string TypeName(MetadataReader reader, TypeDefinitionHandle handle)
    {
        var type = reader.GetTypeDefinition(handle);
        string outer = type.GetDeclaringType().IsNil
            ? reader.GetString(type.Namespace) : TypeName(reader, type.GetDeclaringType());
        return (outer == "" ? "" : outer + ".") + reader.GetString(type.Name);
    }

    static void PrintBody(MethodBodyBlock body)
    {
        Output.Write($" il {body.GetILReader().Length} {body.MaxStack} {Checksum(body.GetILReader()):x}");
        foreach (var clause in body.ExceptionRegions)
            Output.Write($" try {(int)clause.Kind} {clause.TryOffset}+{clause.TryLength}" +
                         $" {clause.HandlerOffset}+{clause.HandlerLength}");
    }

    static void PrintPoints(MetadataReader symbols, MethodDefinitionHandle method)
    {
        DocumentHandle document = default;
        foreach (var point in symbols.GetMethodDebugInformation(method).GetSequencePoints())
        {
            if (point.Document != document)
                Output.Write(" in " + symbols.GetString(symbols.GetDocument(document = point.Document).Name).Replace('\\', '/'));
            Output.Write($" {point.Offset}:{(point.IsHidden ? 0 : point.StartLine)}");
        }
    }

    static void PrintAssembly(string path, PEReader image)
    {
        var reader = image.GetMetadataReader(MetadataReaderOptions.None);
        image.TryOpenAssociatedPortablePdb(
            path, file => File.Exists(file) ? File.OpenRead(file) : null, out var provider, out _);
        using var owner = provider;
        var symbols = provider?.GetMetadataReader();
        var mvid = reader.GetGuid(reader.GetModuleDefinition().Mvid).ToByteArray();
        Output.Write($"mvid {Convert.ToHexStringLower(mvid)} symbols {(symbols == null ? 0 : 1)} tables");
        foreach (var table in Enum.GetValues<TableIndex>().Where(table => reader.GetTableRowCount(table) > 0))
            Output.Write($" {(int)table}:{reader.GetTableRowCount(table)}x{reader.GetTableRowSize(table)}");
        Output.WriteLine();
        var names = new TypeNames(reader);
        foreach (var handle in reader.MethodDefinitions)
        {
            var method = reader.GetMethodDefinition(handle);
            string parameters = string.Join(", ", method.DecodeSignature(names, method).ParameterTypes);
            Output.Write($"{TypeName(reader, method.GetDeclaringType())} {reader.GetString(method.Name)}" +
                         $" ({TypeNames.Finish(parameters)}) attributes {method.GetCustomAttributes().Count}");
            if (method.RelativeVirtualAddress != 0 && ((int)method.ImplAttributes & 3) == 0)
                PrintBody(image.GetMethodBody(method.RelativeVirtualAddress));
            if (symbols != null)
                PrintPoints(symbols, handle);
            Output.WriteLine();
        }
    }

    static void Main()
    {
        while (Console.ReadLine() is string path)
        {
            Output.WriteLine($"file {path}");
            using var image = new PEReader(File.OpenRead(path));
            if (image.HasMetadata)
                PrintAssembly(path, image);
        }
        Output.Flush();
    }
}
