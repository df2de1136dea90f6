from evaldesk.clients.connections.streams.protocol import StreamState


def test_a_new_paragraph_is_set_apart_only_from_earlier_text():
    state = StreamState()
    for text in ("Looking.", "Found it."):
        state.begin_paragraph()
        state.add_text(text)
    assert state.text == "Looking.\n\nFound it."


def test_a_discarded_step_takes_only_its_own_text_and_tool_calls_with_it():
    state = StreamState()
    for name in ("kept", "dropped"):
        state.begin_step()
        state.add_text(name)
        state.set_tool_call(name, name, {})
    state.discard_step()
    assert state.text == "kept"
    assert state.tool_calls == [{"name": "kept", "input_parameters": {}}]
