"""Large real programs at work: the C# and F# compilers on generated sources."""

from pathlib import Path

from support import toolchain
from support.lens import Lens
from support.programs import Program, cached

# Every method goes through the JIT, fully optimized: what `--mode optimized` sets.
EVERYTHING_OPTIMIZED = {"DOTNET_TieredCompilation": "0", "DOTNET_ReadyToRun": "0"}

CSHARP_CLASS = """
public sealed class Ledger@<T> : IEnumerable<T> where T : IComparable<T>
{
    private readonly List<T> entries = new();
    public record Summary(int Count, string Label);
    public int Count => entries.Count;
    public event Action<T>? Added;

    public void Add(T entry)
    {
        lock (entries) entries.Add(entry);
        Added?.Invoke(entry);
    }

    public Summary Describe(T limit) =>
        new(entries.Where(entry => entry.CompareTo(limit) > 0).Count(), $"ledger {@} of {Count}");

    public static string Classify(object value) => value switch
    {
        int number when number > @ => "large",
        string { Length: > 3 } text => text.Substring(1),
        _ => "other",
    };

    public async Task<int> Total(Func<T, Task<int>> price)
    {
        int sum = @;
        try { foreach (var entry in this) sum += await price(entry); }
        catch (InvalidOperationException) { sum = -1; }
        return sum;
    }

    public IEnumerator<T> GetEnumerator()
    {
        for (int index = 0; index < entries.Count; index++) yield return entries[index];
    }

    System.Collections.IEnumerator System.Collections.IEnumerable.GetEnumerator() =>
        GetEnumerator();
}
"""

FSHARP_MODULE = """
module Shapes@ =
    type Shape = Circle of float | Box of float * float
    type Tally = { Count: int; Label: string }
    let area shape =
        match shape with
        | Circle radius -> 3.14 * radius * radius
        | Box (width, height) -> width * height + @.0
    let tally shapes =
        { Count = shapes |> List.filter (fun shape -> area shape > 1.0) |> List.length
          Label = sprintf "%d" @ }
"""


def _generate(file: str, head: str, template: str, count: int) -> Path:
    text = head + "".join(template.replace("@", str(number)) for number in range(count))

    def write(folder: Path) -> None:
        (folder / file).write_text(text)

    return cached((file, text), write) / file


def _references(*names: str) -> list[str]:
    assemblies = toolchain.reference_assemblies("net10")
    return [f"-r:{path}" for path in assemblies if path.stem in names]


def roslyn(output: Path, classes: int = 400, parallel: bool = True) -> list[str]:
    """The command with which csc compiles `classes` classes into `output`, deterministically."""
    spaces = ("System", "System.Collections.Generic", "System.Linq", "System.Threading.Tasks")
    head = "#nullable enable\n" + "".join(f"using {space};\n" for space in spaces)
    return [
        *toolchain.compiler("csc"),
        *("-nologo", "-noconfig", "-nostdlib", "-deterministic", "-optimize+", "-target:library"),
        "-parallel+" if parallel else "-parallel-",
        *_references("System.Runtime", "System.Collections", "System.Linq", "System.Threading"),
        f"-out:{output}",
        str(_generate("ledgers.cs", head, CSHARP_CLASS, classes)),
    ]


def fsharp(output: Path, modules: int = 20) -> list[str]:
    """The same for the F# compiler."""
    return [
        *toolchain.compiler("fsc"),
        *("--nologo", "--noframework", "--deterministic", "--optimize+", "--target:library"),
        *("--targetprofile:netcore", "--nocopyfsharpcore"),
        *(f"-r:{path}" for path in toolchain.reference_assemblies("net10")),
        f"--out:{output}",
        str(_generate("shapes.fs", "namespace Workload\n", FSHARP_MODULE, modules)),
    ]


def mcs(runtime: toolchain.Runtime, output: Path, classes: int = 100) -> list[str]:
    """The same for Mono's compiler, which knows C# up to version 7."""
    source = (
        CSHARP_CLASS.replace("new()", "new List<T>()")
        .replace("new(entries", "new Summary(entries")
        .replace("Action<T>?", "Action<T>")
        .replace(
            "public record Summary(int Count, string Label);",
            "public class Summary { public Summary(int count, string label) { } }",
        )
    )
    start, end = source.index("value switch"), source.index("};")
    source = (
        source[:start] + 'value is int && (int)value > @ ? "large" : "other"' + source[end + 1 :]
    )
    spaces = ("System", "System.Collections.Generic", "System.Linq", "System.Threading.Tasks")
    head = "".join(f"using {space};\n" for space in spaces)
    return [
        *(str(runtime.host), str(runtime.framework / "mcs.exe"), "-optimize+", "-target:library"),
        f"-out:{output}",
        str(_generate("ledgers.cs", head, source, classes)),
    ]


def service(lens: Lens) -> Program:
    """The ASP.NET Core service of tests/bench."""
    framework = toolchain.sdk_file("packs/Microsoft.AspNetCore.App.Ref/10.*/ref/*")
    options = [f"-r:{path}" for path in sorted(framework.glob("*.dll"))]
    program = lens.compile("../bench/service", options=options).copy_to(lens.folder)
    config = program.path.with_suffix(".runtimeconfig.json")
    config.write_text(config.read_text().replace("NETCore", "AspNetCore"))
    return program
