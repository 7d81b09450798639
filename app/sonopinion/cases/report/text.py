"""The report as plain text, to paste into a reporting system."""

from sonopinion.cases.report.content import CAVEAT, TITLE, Facts, Finding, Report


def as_text(report: Report) -> str:
    paragraphs = [
        [TITLE.upper(), *report.warnings],
        _lines(report.patient, indent=""),
        *map(_finding, report.findings),
        [CAVEAT, f"Case {report.case_id}, issued {report.issued}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n"


def _finding(finding: Finding) -> list[str]:
    lines = [finding.heading]
    for section in finding.sections:
        lines += [f"{section.title}: {section.headline}", *_lines(section.facts, indent="  ")]
    return lines


def _lines(facts: Facts, *, indent: str) -> list[str]:
    """A value's later lines are indented, so that a comment can't pass for a finding."""
    return [f"{indent}{term}: " + value.replace("\n", f"\n{indent}    ") for term, value in facts]
