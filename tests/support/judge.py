"""Replies for a test server that plays a judge."""

import json

from tests.support.app_server import chat_reply


def model_at(server, **settings):
    return {"base_url": server.url, "model": "judge", "retries": 0, **settings}


def prompt_of(request):
    return "\n".join(message["content"] for message in request.json["messages"])


def verdicts(*words):
    return chat_reply(
        json.dumps(
            {"verdicts": [{"n": n, "reason": f"because {n}", "verdict": word} for n, word in enumerate(words, 1)]}
        )
    )


def fitting(schema, choose=lambda options: options[0], position=0):
    """A value that fits the schema. The first option of a verdict is the good one."""
    if "enum" in schema:
        return choose(schema["enum"])
    if schema["type"] == "object":
        return {key: fitting(part, choose, position) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [fitting(schema["items"], choose, n) for n in range(schema["minItems"])]
    return schema.get("maximum", position + 1) if schema["type"] == "integer" else "some words"


def approving(request):
    return chat_reply(json.dumps(fitting(request.json["response_format"]["json_schema"]["schema"])))


def objecting(request):
    return chat_reply(
        json.dumps(fitting(request.json["response_format"]["json_schema"]["schema"], lambda options: options[1]))
    )
