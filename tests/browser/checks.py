"""Checks that any page can be put to."""

from pathlib import Path

from tests.servers import missing

AXE = Path(__file__).parent / "node_modules" / "axe-core" / "axe.min.js"


def assert_accessible(page):
    """No serious or critical axe-core finding on the page as it stands."""
    if not AXE.is_file():
        missing("axe-core: run `npm ci --prefix tests/browser`")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    # Preloading would fetch the style sheets again, for rules that don't apply here.
    violations = page.evaluate("axe.run({preload: false}).then((result) => result.violations)")
    findings = [
        f"{violation['id']}: {node['html'][:150]}: {node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not findings, "\n".join([page.url, *findings])


def assert_fits(page):
    """Nothing needs scrolling sideways."""
    assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0
    assert page.locator("main").evaluate("(main) => main.scrollWidth - main.clientWidth") <= 0
