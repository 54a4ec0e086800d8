"""`jit methods`, `status` and `mode`, help, completion, errors, and the Python API."""

import json

from support import toolchain

API_SCRIPT = """
import json, jitlens
print(json.dumps({
    "frames": jitlens.frames(),
    "threads": jitlens.threads(),
    "methods": jitlens.methods("Rate"),
    "inlines": jitlens.inlines("Send"),
    "why": jitlens.why("Stamp"),
    "status": jitlens.status(),
    "exception": jitlens.exception(),
}))
"""


def test_commands_and_the_python_api_give_the_same_data(lens):
    (lens.folder / "api.py").write_text(API_SCRIPT)
    transcript = lens.debug(
        lens.compile("debugged"),
        *("break Bag.Put", "run", "up", "source api.py", "jit bt -all -json", "frame"),
        *("jit methods Rate -json", "jit inlines Send -json", "jit why Stamp -json"),
        *("jit status -json", "jit status", "jit methods Rate(string, int)", "jit methods Bag"),
        *("jit methods Office.Snd", "jit methods Stamp", "complete jit methods Office.S"),
        mode="optimized",
        arguments=["calls"],
    )
    api = transcript.json("source api.py")
    threads = transcript.json("jit bt -all -json")["threads"]
    assert api["threads"] == threads and api["frames"] == threads[0]["frames"] and len(threads) > 3
    assert transcript["frame"].startswith("#1 ")
    assert api["methods"] == transcript.json("jit methods Rate -json")["methods"]
    assert [method["parameters"] for method in api["methods"]] == ["(int)", "(string, int)"]
    assert api["inlines"] == transcript.json("jit inlines Send -json")["decisions"] != []
    assert api["why"] == transcript.json("jit why Stamp -json")["decisions"] != []
    assert api["status"].items() <= transcript.json("jit status -json").items()
    assert api["exception"] is None

    assert "CoreCLR 10." in transcript["jit status"] and "nothing" in transcript["jit status"]
    _heading, row = transcript["jit methods Rate(string, int)"].splitlines()
    method = api["methods"][1]
    assert row.split()[:4] == [
        hex(method["address"]),
        str(method["size"]),
        "optimized",
        str(method["inlinees"]),
    ]
    assert "Post.Bag<int>.Put(int)" in transcript["jit methods Bag"]
    assert "Did you mean:\n  Post.Office.Send(int)" in transcript["jit methods Office.Snd"]
    assert "has no code of its own" in transcript["jit methods Stamp"]
    assert transcript[-1].split("\n")[:3] == [
        f"jit methods Office.{name}" for name in ("Send", "Sort", "Stamp")
    ]


def test_with_no_program_each_command_says_so_or_works(lens):
    commands = {
        "jit bt": "No stack",
        "jit bt -al -x": "unrecognized arguments: -x",
        "jit bt zero": "not a number of frames",
        "jit methods": "The program is not running.",
        "jit status": "The program is not running.",
        'jit catch a\\"b': "is not the name of a type",
        "jit frobnicate": 'Undefined jit command: "frobnicate"',
        "help jit bt": "Usage: jit bt [-all]",
        "help jit": "jit methods -- List compiled methods",
        "complete jit mode un": "jit mode unoptimized",
        "complete jit bt -j": "jit bt -json",
        "jit mode fast": "invalid choice",
    }
    transcript = lens.batch([lens.gdb, "-iex", f"source {toolchain.PLUGIN}"], list(commands))
    for command, expected in commands.items():
        assert expected in transcript[command], command


def test_a_change_of_mode_gives_the_user_their_own_variables_back(lens):
    show = "show environment DOTNET_TieredCompilation"
    transcript = lens.batch(
        [lens.gdb, "-iex", f"source {toolchain.PLUGIN}"],
        [
            "jit mode unoptimized",
            show,
            "jit mode -json",
            "jit mode default",
            show,
            "show environment",
        ],
        env={"DOTNET_TieredCompilation": "1"},
    )
    assert [output.split()[-1] for output in transcript.all(show)] == ["0", "1"]
    assert json.loads(transcript["jit mode -json"]) == {"format": 1, "mode": "unoptimized"}
    assert "JITMinOpts" not in transcript["show environment"]
    assert transcript["show environment"].count("--profile=jitlens") == 1
