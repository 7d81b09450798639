"""An installed copy, with no checkout in reach, serves its bundle, migrations and static files."""

import site
import subprocess
import sys
import venv

import pytest

from tests.faults.site import Site
from tests.servers import ROOT


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_serves_from_another_folder(source, tmp_path, engine):
    home = tmp_path / "environment"
    venv.create(home)
    python = home / "bin" / "python"
    # The libraries are borrowed, which saves gigabytes. The checkout's own .pth file isn't read.
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(python, "-m", "pip", "install", *options, source(tmp_path))
    assert run(python, "-c", "import sonopinion; print(sonopinion.__file__)").startswith(str(home))

    with Site(tmp_path / "elsewhere") as installed:
        server = installed.server(command=[home / "bin" / "sonopinion"])
        client = installed.add_users().client(server)
        case = client.post("/api/v1/cases/sample").raise_for_status().json()

        assert case["lesions"][0]["opinion"]["bundle"] == engine.name
        for address in ("/", "/static/icon.svg", f"/api/v1/cases/{case['id']}/report.pdf"):
            client.get(address).raise_for_status()
