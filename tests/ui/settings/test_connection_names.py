def test_an_unnamed_connection_is_named_after_its_present_url(analyst, workspace):
    analyst.command("new_connection")
    analyst.wait(lambda: analyst.window.here.page == "settings" and analyst.page.connections.is_open)
    for version in ("v1", "v2"):
        analyst.fill(analyst.page.connections.editor.form, url=f"http://127.0.0.1:9/{version}")
        analyst.command("save")
        analyst.wait(lambda: analyst.page.connections.editor.name.text() == f"127.0.0.1:9/{version}")  # noqa: B023
