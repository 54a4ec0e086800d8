"""Counts the reasons why the JIT did not inline calls in code that has a PDB, most common first.

A core holds the decisions that the JIT made in production, with that load's profile.

jitlens core CORE -batch -x refusals.py
"""

from collections import defaultdict

import jitlens
from jitlens import text

EXAMPLES = 3

calls_by_reason = defaultdict(set)
for decision in jitlens.inlines():
    if decision["outcome"] == "refused" and decision["file"]:
        calls_by_reason[decision["reason"]].add(f"{decision['caller']} -> {decision['callee']}")

for reason, calls in sorted(calls_by_reason.items(), key=lambda item: -len(item[1])):
    print(text.safe(f"{len(calls):4}  {reason}"))
    for call in sorted(calls)[:EXAMPLES]:
        print(text.safe(f"        {call}"))
