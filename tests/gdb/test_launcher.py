import pytest

from support import toolchain

AWKWARD = ["two words", "it's", '"quoted"', "$HOME `id` *", "", "back\\slash", "ünï", "--", "-ex"]
OTHER_PROFILER = {
    "CORECLR_ENABLE_PROFILING": "1",
    "CORECLR_PROFILER": "{11111111-2222-3333-4444-555555555555}",
    "CORECLR_PROFILER_PATH": "/opt/other/profiler.so",
}


def echoed(text):
    return [line[1:-1] for line in text.splitlines() if line[:1] == "[" and line[-1] == "]"]


def printed_environment(lens, *options, env=None):
    lines = lens.jitlens("exec", "--print-env", *options, env=env).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines)


@pytest.fixture
def echo(lens):
    return lens.compile("echo").copy_to(lens.folder / 'it\'s a "folder"')


def test_exec_passes_arguments_and_the_exit_status_in_every_form_of_command(lens, echo):
    script = lens.folder / "start"
    script.write_text(f'#!/bin/sh\nexec {lens.runtime.host} "$APP" "$@"\n')
    script.chmod(0o755)
    forms = [echo.command, [echo.path], [echo.add_apphost()], ["env", *echo.command], [script]]
    for form in forms:
        result = lens.jitlens(
            "exec", "--", *form, *AWKWARD, status=len(AWKWARD), env={"APP": str(echo.path)}
        )
        assert echoed(result.stdout) == AWKWARD
        assert result.stderr == ""


@pytest.mark.on("net9", "net10", "mono6.8")
def test_run_passes_arguments_untouched_to_a_bare_assembly(lens, echo):
    output = lens.debug([echo.path], "run", arguments=AWKWARD)["run"]
    assert "".join(f"[{argument}]\n" for argument in AWKWARD) in output


def test_run_exits_as_gdb_does(lens, echo):
    lens.jitlens("run", "-nx", "-batch", "-ex", "quit 7", "--", *echo.command, status=7)


def test_only_run_turns_write_xor_execute_off(lens, echo):
    arguments = ["env", "DOTNET_EnableWriteXorExecute"]
    assert "[]\n[0]\n" in lens.debug(echo, "run", arguments=arguments)["run"]
    assert lens.jitlens("exec", *echo.command, *arguments, status=2).stdout == "[]\n[]\n"


def test_the_default_mode_leaves_tiering_and_precompiled_code_alone(lens):
    knobs = {"DOTNET_TieredCompilation", "DOTNET_ReadyToRun", "DOTNET_JITMinOpts"}
    assert not knobs & set(printed_environment(lens))
    assert knobs - set(printed_environment(lens, "--mode=optimized")) == {"DOTNET_JITMinOpts"}
    assert knobs <= set(printed_environment(lens, "--mode", "unoptimized"))


def test_a_shell_reads_the_printed_environment_back(lens):
    options = "--debug \"$x\" `y` \\ 'z'"
    text = lens.jitlens("exec", "--print-env", env={"MONO_ENV_OPTIONS": options}).stdout
    result = lens.run(["sh", "-c", f'{text}printf %s "$MONO_ENV_OPTIONS"'])
    assert result.stdout.startswith(f"{options} --profile=jitlens")


@pytest.mark.on("coreclr")
def test_it_works_beside_the_users_profiler(lens):
    program = lens.compile("other_profiler")
    env = OTHER_PROFILER | {"CORECLR_PROFILER_PATH": str(program.path.with_name("libother.so"))}
    commands = ["break Program.Leaf", "run", "jit bt -json"]
    session = lens.debug(program, *commands, mode="optimized", env=env)
    assert "the other profiler started" in session["run"]
    assert [frame["name"] for frame in session.frames()[:3]] == ["Leaf", "Inlined", "Main"]


def test_the_users_notification_profilers_stay_too(lens):
    others = {
        **OTHER_PROFILER,
        "CORECLR_ENABLE_NOTIFICATION_PROFILERS": "1",
        "CORECLR_NOTIFICATION_PROFILERS": "/opt/third.so={3};",
    }
    variables = printed_environment(lens, env=others)
    assert not set(OTHER_PROFILER) & set(variables)
    assert f"{toolchain.LIBRARY}=" in variables["CORECLR_NOTIFICATION_PROFILERS"]
    assert "/opt/third.so={3};" in variables["CORECLR_NOTIFICATION_PROFILERS"]


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["frobnicate"], {}, "no subcommand 'frobnicate'"),
        (["exec"], {}, "no program is given"),
        (["exec", "--fast", "--", "echo.dll"], {}, "no option --fast"),
        (["exec", "--mode", "--", "echo.dll"], {}, "--mode needs a MODE"),
        (["run", "--mode", "fast", "--", "echo.dll"], {}, "no mode 'fast'"),
        (["run", "--", "/bin/true"], {}, "/bin/true is not a .NET program"),
        (["exec", "--", "absent.dll"], {}, "absent.dll: no such file"),
        (["exec", "--", "dotnet", "absent.dll"], {}, "absent.dll: No such file"),
        (["exec", "--", "dotnet", "text.dll"], {}, "text.dll is not a .NET assembly"),
        (["exec", "--", "text.dll"], {}, "neither a .NET assembly nor an executable"),
        (["exec", "--", "library.dll"], {}, "no runtimeconfig.json"),
        (["run", "--", "dotnet", "old.dll"], {}, "runs on .NET 6"),
        (["run", "--", "echo.dll"], {"JITLENS_GDB": "/absent"}, "JITLENS_GDB names /absent"),
        (["exec", "echo.dll"], {"DOTNET_EnableDiagnostics": "0"}, "DOTNET_EnableDiagnostics=0"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(lens, arguments, env, cause):
    assembly = lens.compile("echo").copy_to(lens.folder).path
    config = assembly.with_suffix(".runtimeconfig.json").read_text()
    (lens.folder / "text.dll").write_text("text")
    (lens.folder / "library.dll").symlink_to(assembly)
    (lens.folder / "old.dll").symlink_to(assembly)
    (lens.folder / "old.runtimeconfig.json").write_text(config.replace("10.0.0", "6.0.0"))
    result = lens.jitlens(*arguments, env=env, status=2)
    assert result.stdout == ""
    assert cause in result.stderr
    assert result.stderr.startswith("jitlens: ") and result.stderr.count("\n") == 1
