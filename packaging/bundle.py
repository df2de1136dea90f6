"""Builds the self-contained app for this system into dist/Evaldesk. Needs the extra `bundle`."""

import ast
import platform
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement
from PySide6.QtGui import QImage

ROOT = Path(__file__).resolve().parents[1]
_NOTICES = ("licen", "copying", "notice")


def shipped() -> list[Distribution]:
    """What Evaldesk requires, directly or not, with the extra for team workspaces."""
    found: dict[str, Distribution] = {}
    waiting = [Requirement("evaldesk[postgres]")]
    while waiting:
        wanted = waiting.pop()
        package = distribution(wanted.name)
        if package.name not in found or wanted.extras:
            found[package.name] = package
            waiting += [
                needed
                for needed in map(Requirement, package.requires or ())
                if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras))
            ]
    return [found[name] for name in sorted(found, key=str.lower) if name != "evaldesk"]


def licence_of(package: Distribution) -> str:
    declared = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or [""]
    texts = [
        Path(str(file.locate())).read_text("utf-8", "replace")
        for file in package.files or ()
        if file.parts[0].endswith(".dist-info") and any(word in str(file).lower() for word in _NOTICES)
    ]
    return "\n\n".join([f"{'=' * 80}\n{package.name} {package.version}\n{declared[0]}", *texts])


def system_licences() -> list[str]:
    """Of Python, and of the system's libraries that PyInstaller copied. Only Debian's packages say where theirs are."""
    python = Path(sysconfig.get_path("stdlib")) / "LICENSE.txt"
    python = python if python.exists() else Path(sys.base_prefix) / "LICENSE.txt"
    notices = {f"Python {platform.python_version()}": python}
    if shutil.which("dpkg-query"):
        (copied,) = ast.literal_eval((ROOT / "build" / "evaldesk" / "COLLECT-00.toc").read_text("utf-8"))
        patterns = [
            f"*/{Path(source).name}"
            for _, source, kind in copied
            if kind == "BINARY" and source.startswith(("/lib", "/usr/lib"))
        ]
        owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
        for package in sorted(
            {line.partition(":")[0] for line in owners.splitlines() if not line.startswith("diversion")}
        ):
            notices[package] = Path("/usr/share/doc", package, "copyright")
        notices |= {
            f"Common licence {path.name}": path for path in sorted(Path("/usr/share/common-licenses").iterdir())
        }
    return [
        f"{'=' * 80}\n{name}\n\n{path.read_text('utf-8', 'replace')}" for name, path in notices.items() if path.exists()
    ]


def main() -> None:
    if sqlite3.sqlite_version_info < (3, 51, 3):
        raise SystemExit("Build with a Python whose SQLite is 3.51.3 or later. Earlier ones have a corruption bug.")
    icon = ROOT / "build" / "evaldesk.png"
    app = ROOT / "dist" / "Evaldesk"
    icon.parent.mkdir(exist_ok=True)
    if not QImage(ROOT / "resources" / "icon.svg").save(str(icon)):
        raise SystemExit("The icon could not be drawn.")
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "packaging/evaldesk.spec"], cwd=ROOT, check=True
    )
    (app / "THIRD-PARTY-LICENCES.txt").write_text(
        "\n\n".join([*map(licence_of, shipped()), *system_licences()]), "utf-8"
    )
    if sys.platform == "linux":
        shutil.copy(ROOT / "packaging" / "evaldesk.desktop", app)
        shutil.copy(ROOT / "resources" / "icon.svg", app / "evaldesk.svg")


if __name__ == "__main__":
    main()
