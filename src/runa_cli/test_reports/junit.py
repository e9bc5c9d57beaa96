"""JUnit XML, in the subset that both GitLab and Jenkins read.

Both group tests by `classname`, which Jenkins splits into packages at its dots. GitLab shows only
the text of a `failure`, and keeps one test of each name.
"""

import re
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from runa_cli.terminal import printable
from runa_cli.test_reports.text import Outcome
from runa_core.rune.diagnostics import render

_MAX_TEXT = 100_000
_MAX_TOTAL_TEXT = 4_000_000
"""In characters, so that the escaped file stays under the 30 MB that GitLab accepts."""
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def as_junit(outcome: Outcome) -> bytes:
    texts = len(outcome.results) + len(outcome.failures) + len(outcome.errors)
    limit = min(_MAX_TEXT, _MAX_TOTAL_TEXT // max(texts, 1))
    cases: list[Element] = []
    for result in outcome.results:
        case = _case(result.test.file, result.test.name, result.seconds)
        if problem := result.verdict.problem:
            _add(case, "failure", outcome.explain(result), limit, problem.message)
        if result.verdict.output:
            _add(case, "system-out", "\n".join(result.verdict.output), limit)
        cases.append(case)
    for number, error in enumerate(outcome.errors, 1):
        case = _case(error.source.name, f"compile error {number}", 0)
        _add(case, "error", render(error), limit, error.message)
        cases.append(case)

    root = Element("testsuites", {"name": "runa"} | _totals(cases))
    for file, group in groupby(sorted(cases, key=_file), _file):
        members = list(group)
        SubElement(root, "testsuite", {"name": file} | _totals(members)).extend(members)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _case(file: str, name: str, seconds: float) -> Element:
    classname = file.removesuffix(".rn").replace("/", ".").lstrip(".")
    attributes = {"classname": classname, "name": name, "file": file, "time": f"{seconds:.3f}"}
    return Element("testcase", {key: _as_xml_text(value) for key, value in attributes.items()})


def _file(case: Element) -> str:
    return case.attrib["file"]


def _add(case: Element, tag: str, text: str, limit: int, message: str | None = None) -> None:
    element = SubElement(case, tag)
    text = _as_xml_text(text)
    if len(text) > limit:
        left_out = f"\n({len(text) - limit:,} characters are left out)\n"
        text = text[: limit // 2] + left_out + text[-(limit // 2) :]
    element.text = text
    if message is not None:
        element.set("message", _as_xml_text(message.partition("\n")[0])[: limit // 10])


def _totals(cases: list[Element]) -> dict[str, str]:
    return {
        "tests": str(len(cases)),
        "failures": str(sum(case.find("failure") is not None for case in cases)),
        "errors": str(sum(case.find("error") is not None for case in cases)),
        "time": f"{sum(float(case.attrib['time']) for case in cases):.3f}",
    }


def _as_xml_text(text: str) -> str:
    """Spell out what XML cannot hold, and the marker at which both readers attach a file."""
    text = _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], printable(text))
    return text.replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")
