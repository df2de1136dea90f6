"""Opens the window, once it is known that Qt can load."""

import sys

from evaldesk.ui.system_libraries import startup_obstacle


def launch(location: str | None, *, demo: bool = False) -> None:
    if obstacle := startup_obstacle():
        print(obstacle, file=sys.stderr)
        sys.exit(2)
    from evaldesk.ui.application import run_application

    run_application(location, demo=demo)
