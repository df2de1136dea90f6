"""The commands that open the window."""


def open_window(location: str | None) -> None:
    from evaldesk.ui.launch import launch

    launch(location)


def demo() -> None:
    """Open the window on a sample workspace, and compare two versions of a sample FAQ bot."""
    from evaldesk.ui.launch import launch

    launch(None, demo=True)
