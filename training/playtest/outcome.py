"""What a playtest has come to, and that as JSON and as a JUnit file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args
from xml.etree import ElementTree

from gdrl.bridge.text import printable
from gdrl.training.playtest.findings import Finding, Kind
from gdrl.training.playtest.folder import PlaytestFolder
from gdrl.training.playtest.search import Progress


@dataclass
class Reported:
    finding: Finding
    file: Path
    #: The command that plays it.
    command: str
    is_accepted: bool = False
    #: An animated WebP, if there is one.
    clip: bytes = b""

    @property
    def place(self) -> str:
        position = ", ".join(f"{value:.4g}" for value in self.finding.position)
        return " at ".join(filter(None, [self.finding.level, position and f"({position})"]))

    def as_json(self) -> dict[str, Any]:
        own = self.finding
        return {
            "kind": own.kind,
            "message": own.message,
            "steps": own.steps,
            "replay": str(self.file.absolute()),
            "accepted": self.is_accepted,
            "level": own.level,
            "position": own.position,
            "backtrace": [frame._asdict() for frame in own.backtrace],
        }


@dataclass
class Outcome:
    game: str
    folder: PlaytestFolder
    progress: Progress
    findings: list[Reported]
    #: The files of an earlier run's findings that no longer happen.
    fixed: Sequence[Path] = ()
    #: What a rollout showed, and a new process did not.
    unconfirmed: Sequence[Finding] = ()
    #: The rules that never had a value.
    unevaluated: Sequence[str] = field(default_factory=list)
    was_interrupted: bool = False

    @property
    def has_new_findings(self) -> bool:
        return any(not own.is_accepted for own in self.findings)

    def as_json(self) -> dict[str, Any]:
        progress, coverage = self.progress, self.progress.coverage
        areas = {
            name: list(own.unreached) for name, own in coverage.levels.items() if own.unreached
        }
        return {
            "states": len(progress.archive),
            "places": coverage.places,
            "steps": progress.steps,
            "seconds": round(progress.seconds, 1),
            "findings": [own.as_json() for own in self.findings],
            "fixed": [str(file.absolute()) for file in self.fixed],
            "unconfirmed": [{"kind": own.kind, "message": own.message} for own in self.unconfirmed],
            "unreached": {"scenes": coverage.unreached_scenes, "areas": areas},
            "report": str(self.folder.report.absolute()),
        }

    def as_junit(self) -> bytes:
        """Has a failed case for each finding, and a passed one for each kind with none."""
        suite = ElementTree.Element("testsuite", name=_xml(f"gdrl playtest {self.game}"))

        def case(kind: str, name: str) -> ElementTree.Element:
            return ElementTree.SubElement(suite, "testcase", classname=kind, name=_xml(name))

        for own in self.findings:
            tag, finding = "skipped" if own.is_accepted else "failure", own.finding
            verdict = ElementTree.SubElement(case(finding.kind, own.file.stem), tag)
            verdict.set("message", _xml(finding.message))
            lines = [finding.message, own.place, *map(str, finding.backtrace), own.command]
            verdict.text = _xml("\n".join(filter(None, lines)))
        for rule in self.unevaluated:
            ElementTree.SubElement(case("rule", rule), "error", message="It never had a value.")
        for kind in get_args(Kind):
            if all(own.get("classname") != kind for own in suite):
                case(kind, "none found")
        for name, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            suite.set(name, str(len(suite.findall(f"testcase/{tag}"))))
        suite.attrib |= {"tests": str(len(suite)), "time": f"{self.progress.seconds:.1f}"}
        (root := ElementTree.Element("testsuites")).append(suite)
        ElementTree.indent(root)
        return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _xml(text: str) -> str:
    return re.sub(r"[\ud800-\udfff\ufffe\uffff]", "?", printable(text))
