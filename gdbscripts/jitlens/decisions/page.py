"""The self-contained page of `jitlens inlines --html`."""

import json
from pathlib import Path

from jitlens.decisions import sources, wording
from jitlens.decisions.model import Report

_HERE = Path(__file__).parent


def _page_data(report: Report) -> dict[str, object]:
    """Rows are flat lists that point into one table of strings: see `readRows` in page.js."""
    strings: dict[str | None, int] = {None: 0}

    def index(string: str | None) -> int:
        return strings.setdefault(string, len(strings))

    versions = [
        [
            index(version["root"] + version["parameters"]),
            index(version["tier"]),
            index(version["note"]),
            index(version["file"]),
            version["line"] or 0,
        ]
        for version in report["versions"]
    ]
    decisions = [
        [
            index(decision["caller"]),
            index(wording.callee(decision)),
            index(decision["outcome"]),
            index(wording.reason(decision)),
            index(decision.get("explanation")),
            index(decision.get("attention")),
            index(decision["file"]),
            decision["line"] or 0,
            decision["il_size"] or 0,
            decision["version"],
            decision["depth"],
        ]
        for decision in report["decisions"]
    ]
    files = {each["file"] for each in report["versions"]}
    files |= {each["file"] for each in report["decisions"]}
    return {
        "summary": wording.tally(report["decisions"]),
        "strings": list(strings),
        "versions": versions,
        "decisions": decisions,
        "sources": [[file, sources.read_lines(file)] for file in sorted(filter(None, files))],
    }


def render(report: Report) -> str:
    # With no '<' in it, no name or source line can end the script element.
    data = json.dumps(_page_data(report), separators=(",", ":")).replace("<", "\\u003c")
    style, script, page = ((_HERE / f"page.{kind}").read_text() for kind in ("css", "js", "html"))
    return page.format(style=style, script=script, data=data)
