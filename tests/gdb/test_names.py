import re

import pytest

from metadata.comparison import compare
from support import toolchain

# Display name and parameters, with the type and name that metadata has.
EXPECTED = {
    "Shop.Box<int>.Put(int, ref int[,])": ("Shop.Box`1", "Put"),
    "Shop.Box<T>.Put(T, ref int[,])": ("Shop.Box`1", "Put"),
    "Shop.Box<Pair<TLeft, double>>..ctor()": ("Shop.Box`1", ".ctor"),
    "Shop.Box<byte>.Lid<TColor>.Paint<long>(byte, TColor, List<long>)": (
        "Shop.Box`1.Lid`1",
        "Paint",
    ),
    "Shop.Feed.Items<long>()": ("Shop.Feed.<Items>d__0`1", "MoveNext"),
    "Shop.Feed.Sum.Twice(int)": ("Shop.Feed", "<Sum>g__Twice|3_0"),
    "Shop.Feed.Sum.lambda#2(int)": ("Shop.Feed.<>c", "<Sum>b__3_1"),
    "Shop.Feed.FetchAsync()": ("Shop.Feed.<FetchAsync>d__4", "MoveNext"),
    "Shop.Feed.Größe名前()": ("Shop.Feed", "Größe名前"),
    "Shop.Program.Raw(byte*, delegate*<int, void>, decimal, Nullable<int>)": (
        "Shop.Program",
        "Raw",
    ),
    "Größe😀(List<string>, Feed[])": (None, "Größe😀"),
    "Made.Up.Outer.Inner.Run(Uri, Outer)": ("Made.Up.Outer.Inner", "Run"),
    "System.Linq.Enumerable.First<int>(IEnumerable<int>)": ("System.Linq.Enumerable", "First"),
}


@pytest.mark.on("coreclr", "mono6.12")
def test_every_kind_of_method_is_named_as_in_csharp_and_as_in_metadata(lens):
    mode = "unoptimized" if lens.runtime.is_mono else "default"  # so that nothing is inlined
    gdb = lens.debug(
        lens.compile("names"), "run", "jit methods -json", "jit status -json", mode=mode
    )
    found = {
        (method["display"] + method["parameters"], (method["type"] or None, method["name"]))
        for method in gdb.json("jit methods -json")["methods"]
    }
    expected = EXPECTED.items()
    if lens.runtime.is_mono:  # it shares code only when every type argument is a class
        expected = [
            (re.sub(r"\b(TLeft|TColor)\b", "string", name), each) for name, each in expected
        ]
    assert not set(expected) - found
    status = gdb.json("jit status -json")
    assert (status["dropped"], status["notes"]) == (0, [])


def test_the_readers_agree_with_system_reflection_metadata(lens):
    framework = lens.runtime.framework
    programs = [lens.compile("names", debug=kind).path for kind in ("portable", "embedded")]
    others = [
        framework / "System.Private.CoreLib.dll",
        toolchain.sdk_file("sdk/10.*/FSharp/FSharp.Core.dll"),
    ]
    result = compare(programs + others)
    assert result.differences[:5] == []
    assert (result.assemblies, result.with_symbols) == (4, 3)
    assert result.methods > 40_000
