"""The commands that open the window."""


def open_window(location: str | None) -> None:
    from evaldesk.ui.launch import launch

    launch(location)


def demo() -> None:
    from evaldesk.ui.launch import launch

    launch(None, demo=True)
