"""Sets Evaldesk up in `.venv`, then runs it. Needs nothing but Python.

python packaging/start.py demo      any `evaldesk` arguments; none opens the window
python packaging/start.py test      the tests in two processes with their coverage, or pytest with any further arguments
python packaging/start.py wheel     builds the wheel, and evaluates with it outside this folder
python packaging/start.py lint      ruff, mypy and import-linter
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
OLDEST_PYTHON = (3, 15)
EXTRAS = {"test": "test", "wheel": "test", "lint": "lint"}
COVERED_PACKAGES = ("domain", "metrics", "analysis", "formats")
LINTERS = (["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"])


def is_from_this_python() -> bool:
    """Whether `.venv` was made by this version of Python, which is still where it was then."""
    version = "version = {}.{}.".format(*sys.version_info)
    settings = ENVIRONMENT / "pyvenv.cfg"
    has_python = shutil.which("python", path=SCRIPTS) is not None
    return has_python and settings.exists() and version in settings.read_text(encoding="utf-8")


def install(extra: str) -> None:
    """Skipped while nothing has changed, so that later starts need no network."""
    if ENVIRONMENT.exists() and not is_from_this_python():
        shutil.rmtree(ENVIRONMENT)
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra or 'app'}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}. The first time, this takes a few minutes.", file=sys.stderr)
    if not shutil.which("pip", path=SCRIPTS):
        try:
            venv.create(ENVIRONMENT, with_pip=True)
        except (OSError, subprocess.CalledProcessError):
            sys.exit("Could not make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv")
    project = f".[{extra}]" if extra else "."
    pip = [str(SCRIPTS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--constraint", str(CONSTRAINTS), "--editable", project], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The packages could not be installed. The first start needs access to a package index.")
    stamp.write_text(wanted)


def run(command: list[str], folder: Path | None = None) -> int:
    with subprocess.Popen([str(SCRIPTS / command[0]), *command[1:]], cwd=folder) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                continue  # The child got Ctrl-C too, and is pausing its run.


def test_with_coverage() -> int:
    failed = run(["pytest", "--numprocesses=2", "--cov", "--cov-report="], ROOT)
    return failed or max(require_coverage(package) for package in COVERED_PACKAGES)


def require_coverage(package: str) -> int:
    print(f"Coverage of {package} in percent, with branches: ", end="", flush=True)
    return run(["coverage", "report", f"--include=evaldesk/{package}/*", "--format=total", "--fail-under=95"], ROOT)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Evaldesk needs Python {}.{} or later.".format(*OLDEST_PYTHON))
    task = arguments[0] if arguments else ""
    install(EXTRAS.get(task, ""))
    if task == "test":
        return run(["pytest", *arguments[1:]], ROOT) if arguments[1:] else test_with_coverage()
    if task == "wheel":
        return run(["python", "packaging/check_wheel.py"], ROOT)
    if task == "lint":
        return max(run(linter, ROOT) for linter in LINTERS)
    return run(["evaldesk", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
