"""Counts the threads by the innermost line of your own code: the first look at a hang.

jitlens core CORE -batch -x where_threads_are.py
"""

from collections import defaultdict

import jitlens
from jitlens import text

threads_at = defaultdict(list)
for thread in jitlens.threads():
    for frame in thread["frames"]:
        if frame["code"] == "managed" and not frame["framework"]:
            threads_at[frame["display"], frame["line"]].append(thread["id"])
            break

for (method, line), threads in sorted(threads_at.items(), key=lambda item: -len(item[1])):
    print(text.safe(f"{len(threads):4}  {method}, line {line or '?'}: threads {threads}"))
