"""`jit inlines`, `jit why` and `jit disas`."""

import re

import pytest

SOURCE = """\
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
namespace Shop {
    class Price {
        const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining;
        public int Cents;
        public int Euros => Cents / 100;
        [DllImport("libc.so.6")] static extern int raise(int signal);
        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Stop(int x) => raise(5) + x;
        [MethodImpl(Inline)] static int Clamp(int x) => Stop(x) & 255;
        [MethodImpl(Inline)] static int Net(int x) => Clamp(x) + 1;
        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Net(int x, int off) => x - off;
        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Total(Price price) {
            int euros = price.Euros;
            int less = Net(euros, 2);
            return Net(less) * 3;
        }
        static void Main() => System.Console.WriteLine(Total(new Price()));
    }
}
"""
SELECT_TOTAL = "frame function Shop.Price.Total"


@pytest.fixture
def shop(lens):
    return lens.compile("shop", sources={"shop.cs": SOURCE})


@pytest.mark.on("coreclr", "mono")
def test_inlines_nests_each_call_under_its_true_caller(lens, shop):
    commands = [SELECT_TOTAL, "jit inlines -json", "jit inlines Total -json", "jit inlines"]
    transcript = lens.debug(shop, "run", *commands, mode="optimized")
    report = transcript.json("jit inlines -json")
    assert report == transcript.json("jit inlines Total -json")
    keys = ("depth", "caller", "callee", "line", "outcome")
    assert [tuple(each[key] for key in keys) for each in report["decisions"]] == [
        (0, "Shop.Price.Total", "Shop.Price.get_Euros", shop.line("price.Euros"), "inlined"),
        (0, "Shop.Price.Total", "Shop.Price.Net", shop.line("Net(euros, 2)"), "refused"),
        (0, "Shop.Price.Total", "Shop.Price.Net", shop.line("Net(less)"), "inlined"),
        (1, "Shop.Price.Net", "Shop.Price.Clamp", shop.line("Clamp(x) + 1"), "inlined"),
        (2, "Shop.Price.Clamp", "Shop.Price.Stop", shop.line("Stop(x) & 255"), "refused"),
    ]
    text = transcript["jit inlines"]
    assert "(the selected frame)" in text and "marked NoInlining" in text
    assert re.search(r"\n {6}\S*shop.cs:11  Shop.Price.Stop\(int\) \[\d+ B IL\]  refused", text)


def test_why_finds_a_method_as_people_type_it_and_names_who_holds_a_copy(lens, shop):
    names = ["Euros", "Price.Net(int)", "Net(int, int)", "Shop.Price.Cl*"]
    questions = [f"jit why {name} -json" for name in names]
    others = ["jit why Net", "jit why Clamp", "jit why Clmap", "jit why Main", "jit inlines Clamp"]
    transcript = lens.debug(shop, "run", *questions, *others, "jit inlines", mode="optimized")
    found = [transcript.json(question)["decisions"] for question in questions]
    assert [(each["callee"], each["outcome"]) for (each,) in found] == [
        ("Shop.Price.get_Euros", "inlined"),
        ("Shop.Price.Net", "inlined"),
        ("Shop.Price.Net", "refused"),
        ("Shop.Price.Clamp", "inlined"),
    ]
    assert re.findall(r"^Shop.Price.Net(\(.*\)) ", transcript["jit why Net"], re.M) == [
        "(int)",
        "(int, int)",
    ]
    assert "Shop.Price.Net, in Shop.Price.Total" in transcript["jit why Clamp"]
    assert "Inlined copies are in:\n    Shop.Price.Total(" in transcript["jit why Clamp"]
    assert "Shop.Price.Clamp(int)" in transcript["jit why Clmap"]
    assert "has not weighed" in transcript["jit why Main"]
    assert "no code of its own" in transcript["jit inlines Clamp"]
    assert "not managed code" in transcript["jit inlines"]


def test_code_with_no_decisions_says_why_and_how_to_get_them(lens, shop):
    transcript = lens.debug(shop, "run", "jit inlines Total", "jit inlines AppContext.Setup")
    assert re.search("first tier .* 'optimized'", transcript["jit inlines Total"])
    assert re.search("precompiled.* 'optimized'", transcript["jit inlines AppContext.Setup"])


@pytest.mark.on("net10", "mono6.8")
def test_disas_has_gdbs_instructions_under_their_chains(lens, shop):
    commands = [SELECT_TOTAL, "jit disas -json", "disassemble", "jit disas"]
    commands += ["set disassembly-flavor intel", "jit disas Total"]
    transcript = lens.debug(shop, "run", *commands, mode="optimized")
    (listing,) = transcript.json("jit disas -json")["versions"]
    addresses = re.findall(r"^(?:=>|  ) (0x[0-9a-f]+) <", transcript["disassemble"], re.M)
    assert [each["address"] for each in listing["instructions"]] == [int(a, 16) for a in addresses]

    before, current = transcript["jit disas"].split("\n=> ")
    assert re.match(r".*call.*<Shop.Price.Stop>\n", current)
    chain, source = before.split("\n\n")[-1].splitlines()[:2]
    assert re.findall(r"Price\.(\w+) at \S+:(\d+)", chain) == [
        ("Total", "19"),
        ("Net", "12"),
        ("Clamp", "11"),
    ]
    assert source.startswith("11\t") and "Stop(x) & 255" in source
    assert "%rsp" in transcript["jit disas"]
    assert "%" not in transcript["jit disas Total"] and "rsp" in transcript["jit disas Total"]
