from tests.clients.helpers import (
    ping_stream,
    sse,
)


def workflow(**result):
    return sse({"event": "text_chunk", "data": {"text": "draft"}}, {"event": "workflow_finished", "data": result})


def test_a_key_path_chooses_among_a_workflows_outputs(workspace, server):
    body = workflow(outputs={"a": "x", "b": "y"})
    generation = ping_stream(workspace, server, body, output="data.outputs.b").generation
    assert (generation.output, generation.error) == ("y", None)


def test_a_workflow_that_failed_is_an_error(workspace, server):
    assert "failed" in ping_stream(workspace, server, workflow(status="failed")).generation.error
