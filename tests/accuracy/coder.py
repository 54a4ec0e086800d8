"""Random expressions and statements, calling the members that a program has so far.

Templates hold holes such as `$int` and `$order`, which are filled with random expressions. A
statement takes one line, so that its line is the same in debug and release builds. Nothing throws
unless the program's order is damaged (see model.py), which keeps warm-up runs free of exceptions.
"""

import re
from dataclasses import dataclass, field, replace
from random import Random

HOLE = re.compile(r"\$([a-z]+)")
# Each member may make this many more calls than the one before, which bounds the time of a run.
CALLS_A_MEMBER = 12

OPERATIONS = [
    "($int + $int)",
    "($int - $int)",
    "($int * $small)",
    "($int ^ $int)",
    "($int + $small)",
    "($int >> 1)",
    "($int % $small)",
    "Math.Max($int, $int)",
    "($bool ? $int : $int)",
]
CONDITIONS = [
    "($int & 1) == 0",
    "($int & 3) != 1",
    "$int % 3 == 0",
    "$int > $int",
    "($int & 15) < $small",
    "($bool && $bool)",
    "($bool || $bool)",
]
HAZARDS = [
    "$order.Zip",
    "$order.Zip",
    "$order.Buyer.Zip",
    "$order.Buyer.Age",
    "$order.Seller.Home.Number",
    "$order.SellerAge",
    "$order.PriceAt($int)",
    "$order[$int]",
    "$order.Prices[$int & 7]",
    "$order.LastPrice",
    "$order.Share($int)",
    "($int % $order.Parts)",
    "$order.Note[$int & 3]",
    "$order.CountAt($int)",
    "$order.Scaled($int)",
    "$order.Destination.Zip",
    "$order.Allowed($int)",
]


def block(header, body):
    return [header + " {", *("    " + line for line in body), "}"]


def marked(statement, scope):
    """In a handler, a statement says its own line to the debug build: see Truth in Probe.cs."""
    return ["Truth.Line(); " * scope.in_handler + statement[0], *statement[1:]]


@dataclass
class Routine:
    """How to use a member, and about how many calls one use makes."""

    template: str
    gives: str  # "int", "bool" or "void"
    cost: int
    uses: int = 0


@dataclass
class Scope:
    """What the code at some point may use."""

    gives: str = "int"
    integers: list = field(default_factory=list)
    variables: list = field(default_factory=list)  # the integers that may be assigned
    orders: list = field(default_factory=list)
    repeats: int = 1
    depth: int = 0
    may_return: bool = True
    in_handler: bool = False

    def inner(self, *integers, repeats=1, **changes):
        return replace(
            self,
            integers=[*self.integers, *integers],
            variables=list(self.variables),
            repeats=self.repeats * repeats,
            depth=self.depth + 1,
            **changes,
        )


class Coder:
    def __init__(self, random: Random):
        self.random = random
        self.routines = []
        self.cost = 0  # of the member being written
        self.serial = 0

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def fill(self, template, scope, depth=2):
        def hole(match):
            return getattr(self, "hole_" + match[1])(scope, depth - 1)

        return HOLE.sub(hole, template)

    def hole_small(self, _scope, _depth):
        return str(self.random.randint(2, 13))

    def hole_order(self, scope, _depth):
        return self.random.choice(scope.orders or ["State.Order"])

    def hole_atom(self, scope, _depth):
        if scope.integers and self.chance(0.9):
            return self.random.choice(scope.integers)
        return self.fill(self.random.choice(["$small", "State.Total"]), scope)

    def hole_hazard(self, scope, depth):
        return self.fill(self.random.choice(HAZARDS), scope, min(depth, 1))

    def hole_call(self, scope, depth):
        return self.call("int", scope, depth)

    def hole_int(self, scope, depth):
        if depth < 0:
            return self.hole_atom(scope, depth)
        operation = self.random.choice(OPERATIONS)
        form = self.pick({"$atom": 40, "$call": 26, "$hazard": 9, operation: 25})
        return self.fill(form, scope, depth if form is operation else depth + 1)

    def hole_bool(self, scope, depth):
        if depth < 0:
            return self.fill("($atom & 2) == 0", scope)
        if self.chance(0.2):
            return self.call("bool", scope, depth)
        return self.fill(self.random.choice(CONDITIONS), scope, depth)

    def hole_value(self, scope, depth):
        """An expression that surely calls something, in tail position or not."""
        forms = {"$call": 40, "$call + $int": 25, "$int - $call": 12, "$call * $small": 13}
        forms["$bool ? $call : $int"] = 10
        return self.fill(self.pick(forms), scope, depth + 1)

    def call(self, gives, scope, depth):
        """Prefers members that are new or unused, which makes chains deep and reaches them all."""
        room = (CALLS_A_MEMBER * (len(self.routines) + 1) - self.cost) / scope.repeats
        choices = [each for each in self.routines if each.gives == gives and each.cost <= room]
        if not choices or self.chance(0.12):
            self.cost += scope.repeats
            probe = {"int": "Probe.Hit($atom)", "bool": "Probe.Hit($atom) > 9"}
            return self.fill(probe.get(gives, "Probe.Note($atom)"), scope)
        weights = [(rank + 1) * (1 if each.uses else 6) for rank, each in enumerate(choices)]
        routine = self.random.choices(choices, weights)[0]
        routine.uses += 1
        self.cost += routine.cost * scope.repeats
        return self.fill(routine.template, scope, depth)

    def body(self, scope, most=3):
        """The statements of a whole member."""
        lines = self.statements(scope, self.random.randint(0, most))
        if scope.gives == "void":
            return lines + self.effect(scope)
        return [*lines, self.fill(f"return {self.result(scope)};", scope)]

    def result(self, scope):
        return {"int": "$value", "bool": "($call & 3) != 0", "void": ""}[scope.gives]

    def statements(self, scope, count):
        lines = []
        for _ in range(count):
            forms = {self.declaration: 24, self.effect: 26}
            if scope.depth < 2:
                forms[self.branch] = 16
            if scope.may_return:
                forms[self.early_return] = 7
            if scope.depth < 2 and not scope.in_handler:
                forms |= {self.loop: 9, self.switch: 4, self.protected: 9, self.resource: 2}
            lines += marked(self.pick(forms)(scope), scope)
        return lines

    def nested(self, scope, *integers, **changes):
        return self.statements(scope.inner(*integers, **changes), self.random.randint(1, 2))

    def declaration(self, scope):
        name = self.fresh("v")
        line = self.fill(f"int {name} = {self.pick({'$value': 3, '$int': 1})};", scope)
        scope.integers.append(name)
        scope.variables.append(name)
        return [line]

    def effect(self, scope):
        if self.chance(0.45):
            return [self.call("void", scope, 1) + ";"]
        target = self.random.choice([*scope.variables, "State.Total"])
        return [self.fill(f"{target} {self.random.choice(['+=', '^=', '='])} $value;", scope)]

    def early_return(self, scope):
        result = "$int" if scope.gives == "int" and self.chance(0.5) else self.result(scope)
        header = self.fill("if ($bool)", scope)
        return block(header, marked([self.fill(f"return {result};", scope)], scope))

    def branch(self, scope):
        lines = block(self.fill("if ($bool)", scope), self.nested(scope))
        if self.chance(0.5):
            lines += block("else", self.nested(scope))
        return lines

    def loop(self, scope):
        name = self.fresh("i")
        header, repeats = self.random.choice(
            [
                (f"for (int {name} = 0; {name} < 3; {name}++)", 3),
                (f"for (int {name} = $int & 3; {name} > 0; {name}--)", 2),
                (f"for (int {name} = 0; {name} < $order.Prices.Length; {name} += 3)", 3),
                (f"foreach (int {name} in $order.Sizes)", 2),
                (f"foreach (int {name} in $order.Counts)", 4),
            ]
        )
        return block(self.fill(header, scope), self.nested(scope, name, repeats=repeats))

    def switch(self, scope):
        count = self.random.randint(2, 5)
        header = self.fill(f"switch (($int & 63) % {count + 1})", scope)
        cases = []
        for label in [*(f"case {number}" for number in range(count)), "default"]:
            inner = scope.inner()
            if scope.may_return and self.chance(0.4):
                lines = [self.fill(f"return {self.result(scope)};", inner)]
            else:
                lines = [*self.effect(inner), "break;"]
            cases += [label + ":", *("    " + line for line in lines)]
        return block(header, cases)

    def protected(self, scope):
        catches = self.chance(0.55)
        lines = self.nested(scope)
        if catches:
            lines.append(self.fill("State.Total += $hazard;", scope))
        lines = block("try", ["Truth.Line();", *lines])
        if catches:
            clause = self.pick(
                {
                    "catch (Exception)": 4,
                    "catch (NullReferenceException)": 1,
                    "catch (Exception) when (State.Total != 1)": 1,
                }
            )
            lines += block(clause, self.nested(scope, in_handler=True))
        if not catches or self.chance(0.2):
            lines += block("finally", self.nested(scope, in_handler=True, may_return=False))
        return lines

    def resource(self, scope):
        return block("lock (State.Gate)", self.nested(scope))
