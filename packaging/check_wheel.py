"""Builds the wheel, installs it outside the checkout, and runs an evaluation with it.

The libraries come from the environment that runs this script, so that nothing large is downloaded twice.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
_BUILT_FROM = ("evaldesk", "resources", "pyproject.toml", "README.md")
_CASES = "input,expected_output,actual_output\nCapital of Portugal?,Lisbon,It is Lisbon.\nOf Spain?,Madrid,Paris\n"
_EVAL_FILE = 'dataset = "cases.csv"\ncollection = "auto"\n'


def build(folder: Path) -> Path:
    """From a copy, since setuptools would also pack what an earlier build left in the checkout."""
    source = folder / "source"
    source.mkdir()
    for name in _BUILT_FROM:
        (ROOT / name).copy_into(source)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
    shutil.rmtree(source)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(wheel: Path, environment: Path) -> None:
    venv.create(environment)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--python", str(environment)]
    subprocess.run([*pip, "install", "--no-deps", wheel], check=True)
    # A folder that a .pth file names is searched, but its own .pth files are not. So the checkout stays out of reach.
    (_path_in(environment, "purelib") / "libraries.pth").write_text(sysconfig.get_path("purelib"), "utf-8")


def require_every_file(environment: Path) -> None:
    installed = _path_in(environment, "purelib") / "evaldesk"
    wanted = [path.relative_to(ROOT / "evaldesk") for path in (ROOT / "evaldesk").rglob("*.py")]
    resources = [path for path in (ROOT / "resources").rglob("*.*") if path.suffix not in (".po", ".pyc")]
    wanted += [path.relative_to(ROOT) for path in resources]
    if missing := [str(path) for path in wanted if not (installed / path).exists()]:
        sys.exit(f"The wheel lacks {', '.join(missing)}")


def require_an_evaluation(environment: Path, folder: Path) -> None:
    (folder / "cases.csv").write_text(_CASES, "utf-8")
    (folder / "check.toml").write_text(_EVAL_FILE, "utf-8")
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "EVALDESK_WORKSPACE")}
    printed = subprocess.check_output(
        [_path_in(environment, "scripts") / "evaldesk", "run", "check.toml", "--json"],
        cwd=folder,
        env=variables | {"EVALDESK_HOME": str(folder / "home")},
    )
    run = json.loads(printed)
    if (run["status"], run["passed"], run["failed"]) != ("completed", 1, 1):
        sys.exit(f"The installed wheel gave a wrong result: {run}")


def _path_in(environment: Path, name: str) -> Path:
    return Path(sysconfig.get_path(name, "venv", vars={"base": str(environment)}))


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        environment = folder / "environment"
        wheel = build(folder)
        install(wheel, environment)
        require_every_file(environment)
        require_an_evaluation(environment, folder)
        print(f"{wheel.name} installs and evaluates.")


if __name__ == "__main__":
    main()
