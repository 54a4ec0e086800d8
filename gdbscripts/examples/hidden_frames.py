"""Lists the selected thread's frames that .NET's own stack trace, and so your log, leaves out.

jitlens core CORE -batch -x hidden_frames.py
"""

import jitlens
from jitlens import text

host = None
for frame in reversed(jitlens.frames()):
    if frame["code"] != "managed":
        continue
    if frame["kind"] == "physical":
        host = frame["display"]
    elif not frame["framework"]:
        how = "left by a tail call" if frame["kind"] == "tail" else f"inlined into {host}"
        print(text.safe(f"{frame['display']}, line {frame['line'] or '?'}: {how}"))
