"""report.md."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lemmata.checks import Options, Result
from lemmata.theorems import to_table

from . import wording


def _text(text: str) -> str:
    """Plain text on one line, whatever Markdown or HTML it looks like."""
    line = " ".join(wording.printable(text).split())
    line = re.sub(r"[\\`*_\[\]|~#$!@]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]|:(?=//)|(?<=www)\.", r"\\\g<0>", line)
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _prose(text: str) -> str:
    """One of our own sentences, where backticks mark terms."""
    parts = " ".join(wording.printable(text).split()).split("`")
    return "".join(
        f"`{part}`" if i % 2 and part else re.sub(r"\S(.*\S)?", lambda m: _text(m[0]), part)
        for i, part in enumerate(parts)
    )


def _block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{wording.printable(text)}\n{fence}"


def _claim(result: Result, anchors: dict[str, str]) -> list[str]:
    labels = result.claim.labels
    parts = [f'### <a id="{anchors[result.id]}"></a>{_text(result.id)}']
    parts += [f"**{_text(labels.title)}**"] if labels.title.strip() else []
    parts += [f"Source: {_text(labels.source)}"] if labels.source else []
    parts += [_block(wording.statement_text(to_table(result.claim))), *filter(None, [_text(labels.note)])]
    surprise = "" if result.as_expected else f" (expected: {labels.expect})"
    parts.append(f"**{result.verdict}**{surprise}. {_prose(wording.sentence(result.reason))}")
    name, values = wording.point(result)
    if values:
        parts += [f"{name}:", _block("\n".join(f"{key} = {value}" for key, value in values.items()))]
    if lines := [*result.details, *wording.coverage(result)]:
        parts.append("\n".join(f"- {_prose(line)}" for line in lines))
    for heading, steps in wording.proof_parts(result):
        parts += [f"{_prose(heading)}:", _block(wording.proof_text(steps))]
    if labels.corrected:
        target = _text(labels.corrected)
        parts.append(
            f"Corrected form: {f'[{target}](#{anchors[labels.corrected]})' if labels.corrected in anchors else target}"
        )
    return parts


def _row(result: Result, anchor: str) -> str:
    verdict = result.verdict + ("" if result.as_expected else " (not as expected)")
    return f"| [{_text(result.id)}](#{anchor}) | {verdict} | {_text(result.claim.labels.title)} |"


def to_markdown(results: Sequence[Result], options: Options | None) -> str:
    anchors = {result.id: f"claim-{number}" for number, result in enumerate(results, 1)}
    groups = wording.grouped(results)
    rows = [_row(result, anchors[result.id]) for group in groups.values() for result in group]
    parts = ["# lemmata report", f"{wording.sentence(wording.counts(results))} {wording.settings(options)}".strip()]
    parts.append("\n".join(["| Claim | Verdict | Title |", "|---|---|---|", *rows]))
    for verdict, group in groups.items():
        heading, meaning = wording.HEADINGS[verdict]
        parts += [f"## {heading}", meaning, *(part for result in group for part in _claim(result, anchors))]
    return "\n\n".join(parts) + "\n"
