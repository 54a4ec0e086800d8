"""Builds many programs at once, finds their true stacks, and asks jitlens for the same."""

import re
from pathlib import Path
from random import Random

from support import process
from support.programs import cached, compile_program

from .generator import ASSEMBLIES, generate
from .journal import FIRST_EXCEPTION, Trial, read_journal
from .model import DAMAGES

HERE = Path(__file__).parent
SOUND_INPUTS = (1, 6, 20, 43, 1002)
STOPS_AT_PROBES = 6
STOPS_IN_HANDLERS = 1
STOPS_AT_EXCEPTIONS = 3
MONO_KEEPS_FRAMES = {"MONO_ENV_OPTIONS": "--debug -O=-inline"}

# The judge's modes: the launcher's mode, and how the driver warms up.
MODES = {"optimized": ("optimized", "cold"), "tiered": ("default", "warm")}


class Batch:
    def __init__(self, seeds):
        self.seeds = list(seeds)
        self.sources = {seed: generate(seed) for seed in self.seeds}
        self.builds = {}

    def build(self, runtime, optimize=True):
        if (runtime, optimize) not in self.builds:
            self.builds[runtime, optimize] = self._compile(runtime, optimize)
        return self.builds[runtime, optimize]

    def _compile(self, runtime, optimize):
        built = []
        for assembly in ASSEMBLIES:
            files = {f"P{seed}.{assembly}.cs": self.sources[seed][assembly] for seed in self.seeds}
            for name, home in (("Probe.cs", ASSEMBLIES[0]), ("Driver.cs", ASSEMBLIES[-1])):
                if assembly == home:
                    files[name] = (HERE / name).read_text()
            if assembly == ASSEMBLIES[-1]:
                files["Entries.cs"] = self._entries()
            program = compile_program(
                assembly,
                runtime,
                sources=files,
                optimize=optimize,
                library=assembly != ASSEMBLIES[-1],
                references=tuple(built),
                options=["-warn:0", *([] if optimize else ["-define:TRUTH"])],
            )
            built.append(program)
        return built[-1]

    def _entries(self):
        """Found with no reflection, whose delegates would bear on what the programs' own can be."""
        cases = ""
        for seed, sources in self.sources.items():
            name = re.search(r"static int (Run|Serve)\(int x, int damage", sources[ASSEMBLIES[-1]])[
                1
            ]
            cases += f"case {seed}: return P{seed}.Program.{name};\n"
        head = "public static System.Func<int, int, int> Of(int seed)"
        return f"static class Entries {{ {head} {{ switch (seed) {{\n{cases}}} return null; }} }}"

    def all_trials(self):
        inputs = [(value, 0) for value in SOUND_INPUTS]
        inputs += [(damage * 5, damage) for damage in range(1, len(DAMAGES) + 1)]
        return {Trial(seed, *each): [] for seed in self.seeds for each in inputs}

    def explore(self, runtime="net10"):
        """Every distinct stack of the debug build, with no jitlens involved."""
        program = self.build(runtime, optimize=False)
        plan = plan_text(self.all_trials())

        def run(folder):
            (folder / "plan").write_text(plan)
            command = [*program.command, "explore", folder / "plan"]
            journal = process.run(command, MONO_KEEPS_FRAMES).stdout
            (folder / "journal").write_text(journal)

        return read_journal((cached((program.command, plan), run) / "journal").read_text())

    def ask(self, lens, mode, plan, env=None):
        """The journal of a run under GDB, and the command that repeats it."""
        program = self.build(lens.runtime.name)
        text = plan_text(plan)
        plan_file = cached(text, lambda folder: (folder / "plan").write_text(text)) / "plan"
        launcher_mode, warm_up = MODES[mode]
        arguments = ["run", "--mode", launcher_mode, "-nx", "-batch"]
        if lens.runtime.is_mono:  # it has no event at which the driver could stop for a throw
            arguments += ["-ex", "jit catch"]
        arguments += ["-x", HERE / "in_gdb.py", "--", *program.command, warm_up, plan_file]
        return lens.jitlens(*arguments, env=env, status=None), arguments


def plan_text(plan):
    return "".join(" ".join(map(str, [*trial, *events])) + "\n" for trial, events in plan.items())


def choose_stops(truths):
    """A seeded sample of each program's distinct stacks, as the ordinals to stop at by trial."""
    groups = {}
    for trial, record in truths.items():
        for ordinal, event in record.events.items():
            if ordinal == FIRST_EXCEPTION:
                group = ("exception", STOPS_AT_EXCEPTIONS)
            elif event.in_handler:
                group = ("handler", STOPS_IN_HANDLERS)
            else:
                group = ("probe", STOPS_AT_PROBES)
            stacks = groups.setdefault((trial.seed, *group), {})
            stacks.setdefault(tuple(event.frames), (trial, ordinal))
    plan = {}
    for (seed, _, most), stacks in groups.items():
        random = Random(seed)
        # The deeper a stack, the more there is to get wrong, and the likelier it is chosen.
        for frames in sorted(stacks, key=lambda each: random.expovariate(len(each)))[:most]:
            trial, ordinal = stacks[frames]
            plan.setdefault(trial, []).append(ordinal)
    return dict(sorted(plan.items()))
