"""The page of `jitlens inlines --html`, in a real browser."""

from support.browser import chromium

MARKUP = "</script><img src=x onerror=alert(1)><!-- {style}"
SOURCE = f"""\
using System.Runtime.CompilerServices;
class Box<T> {{
    public static int Size(int x) => x + 1; // {MARKUP}
}}
class Program {{
    [MethodImpl(MethodImplOptions.AggressiveInlining | MethodImplOptions.Synchronized)]
    static int Locked(int x) => x;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Calm(int x) => Box<int>.Size(x) * 2;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Troubled(int x) => Locked(x) * 2;
    static void Main() => System.Console.WriteLine(Calm(1) + Troubled(2));
}}
"""


def test_the_page_leads_from_a_search_or_a_line_to_the_tree(lens):
    program = lens.compile("page", sources={"page.cs": SOURCE})
    lens.jitlens("inlines", "--html", "inlines.html", "--", *program.command)
    with chromium() as browser:
        browser.get((lens.folder / "inlines.html").as_uri())

        def texts(selector):
            return [each.text for each in browser.find_elements("css selector", selector)]

        assert texts("#root") == ["Program.Troubled(int), optimized"]
        (call,) = texts("#tree .call")
        assert "is synchronized" in call and "AggressiveInlining refused" in call
        assert "Locked(x) * 2" in texts("#source .chosen")[0]
        assert texts("#source .chosen .mark.refused") == ["Locked"]
        assert MARKUP in texts("#source .line")[2]

        browser.find_element("css selector", "#source .mark.inlined").click()
        assert texts("#root") == ["Program.Calm(int), optimized"]
        assert texts("#tree .chosen .name") == ["Box<int>.Size(int)"]

        search = browser.find_element("id", "search")
        search.send_keys("SYNCHRON")
        assert texts("#methods .name") == ["Program.Troubled(int)"]
        assert texts("#tree .match .name") == ["Program.Locked(int)"]
        search.send_keys("?")
        assert texts("#methods .name") == []
        assert browser.get_log("browser") == []
