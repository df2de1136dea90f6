# PyInstaller's recipe for all three systems. packaging/bundle.py runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
sources = [path.relative_to(root) for path in (root / "evaldesk").rglob("*.py")]
analysis = Analysis(
    [str(root / "packaging" / "frozen.py")],
    pathex=[str(root)],
    # Metrics, pages and commands are imported by name.
    hiddenimports=[".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in sources]
    + collect_submodules("chardet")
    + collect_submodules("kiwipiepy_model")
    + collect_submodules("sacrebleu.tokenizers")
    + collect_submodules("stdnum.kr"),
    datas=[
        (str(root / "resources"), "evaldesk/resources"),
        # Alembic reads these as files.
        (str(root / "evaldesk" / "store" / "migrations"), "evaldesk/store/migrations"),
        *collect_data_files("chardet"),
        *collect_data_files("kiwipiepy_model"),
        *copy_metadata("keyring"),
    ],
    excludes=["readline", "tkinter", "pytest", "hypothesis", "mypy", "nltk", "babel", "setuptools"],
)
archive = PYZ(analysis.pure)
icon = None if sys.platform == "linux" else str(root / "build" / "evaldesk.png")
executables = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=has_console, icon=icon)
    for name, has_console in (("evaldesk-window", False), ("evaldesk", True))
]
folder = COLLECT(*executables, analysis.binaries, analysis.datas, name="Evaldesk")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Evaldesk.app",
        icon=icon,
        bundle_identifier="app.evaldesk",
        info_plist={"CFBundleExecutable": "evaldesk-window", "LSBackgroundOnly": False},
    )
