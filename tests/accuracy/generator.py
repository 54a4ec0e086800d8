"""A seed becomes one C# program, in the namespace P<seed>, spread over three assemblies."""

from random import Random

from .coder import Scope, block
from .members import Members
from .model import model_source

ASSEMBLIES = ("Core", "Services", "App")  # each references those before it

USINGS = [
    "using System;",
    "using System.Collections.Generic;",
    "using System.Linq;",
    "using System.Runtime.CompilerServices;",
    "using System.Threading.Tasks;",
]

# Several times what the runtime needs before it replaces a method in mid-loop.
LONG_LOOP_ROUNDS = 40000


def entry_source(members):
    """`Run` is called often. `Serve` is called seldom but loops long, and so reaches OSR."""
    members.cost = 0
    loops = members.chance(0.25)
    scope = Scope(integers=["x"], variables=["x"], may_return=False)
    work = []
    for _ in range(3):
        members.cost = 0
        work += members.statements(scope, members.random.randint(0, 1))
        work.append(members.fill("x += $call;", scope))
    if not loops:
        body = ["State.Order = State.Build(damage);", *work]
    else:
        body = ["State.Order = State.Build(0);", "int start = x;"] + block(
            f"for (int round = {LONG_LOOP_ROUNDS}; round >= 0; round--)",
            [
                "if (round % 400 != 0)",
                "    continue;",
                "Probe.Listening = round == 0;",
                "if (round == 0)",
                "    State.Order = State.Build(damage);",
                "x = start + round / 400;",
                *work,
            ],
        )
    head = f"public static int {'Serve' if loops else 'Run'}(int x, int damage)"
    return block(
        "public static class Program",
        block(head, ["State.Total = x;", *body, "return x + State.Total;"]),
    )


def generate(seed):
    """The program's source in each assembly."""
    random = Random(seed)
    members = Members(random)
    sources = {}
    for assembly in ASSEMBLIES:
        lines = model_source(random) if assembly == ASSEMBLIES[0] else []
        for _ in range(random.randint(2, 6)):
            lines += members.declare()
        if assembly == ASSEMBLIES[-1]:
            lines += entry_source(members)
        sources[assembly] = "\n".join([*USINGS, *block(f"namespace P{seed}", lines), ""])
    return sources
