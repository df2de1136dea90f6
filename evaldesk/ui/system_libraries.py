"""Names the Linux packages that Qt lacks, before Qt aborts for want of them. Imports no Qt itself."""

import ctypes
import os
import sys
from collections.abc import Mapping

from evaldesk.domain.i18n import tr

# Library → its package on Debian and Ubuntu, and on Fedora.
_ALWAYS = {
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libX11.so.6": ("libx11-6", "libX11"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
}
_FOR_PLATFORM = {
    "xcb": {
        "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
        "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
        "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
        "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
        "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
        "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
        "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
        "libxcb-util.so.1": ("libxcb-util1", "xcb-util"),
        "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
        "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
        "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
        "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    },
    "wayland": {
        "libwayland-client.so.0": ("libwayland-client0", "libwayland-client"),
        "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor"),
    },
}


def startup_obstacle(environment: Mapping[str, str] = os.environ) -> str | None:
    """Why the window cannot open on this machine, if it cannot."""
    if sys.platform != "linux":
        return None
    platform = environment.get("QT_QPA_PLATFORM", "").split(";")[0]
    if not platform:
        platform = "wayland" if environment.get("WAYLAND_DISPLAY") else "xcb"
    missing = [packages for name, packages in (_ALWAYS | _FOR_PLATFORM.get(platform, {})).items() if not _loads(name)]
    if missing:
        debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*missing, strict=True))
        return tr(
            "Evaldesk's window needs system libraries that are not installed.\n"
            "  Debian or Ubuntu:  sudo apt install {debian}\n"
            "  Fedora:            sudo dnf install {fedora}",
            debian=debian,
            fedora=fedora,
        )
    if platform == "xcb" and not environment.get("DISPLAY"):
        return no_display()
    return None


def no_display() -> str:
    return tr("There is no display to open the window on. For the command line, see: evaldesk --help")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
