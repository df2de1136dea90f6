import json

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.spec.eval_spec import parse_spec
from evaldesk.formats.eval_file import MAX_EVAL_FILE_BYTES, read_eval_file, write_eval_file

URL = "http://localhost:1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "nightly.toml"


def spec_with(**sections):
    return parse_spec({"name": "Nightly", "dataset": "FAQ", "metrics": [{"kind": "exact_match"}]} | sections)


@pytest.mark.parametrize(("text", "name"), [("", "nightly"), ('name = "Own"', "Own")])
def test_an_eval_is_named_after_its_file_unless_it_has_a_name(path, text, name):
    path.write_text(text)
    assert read_eval_file(path) == {"name": name}


@pytest.mark.parametrize(("line_end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_a_file_is_read_however_an_editor_saved_it(path, line_end, encoding):
    path.write_bytes(f'name = "고객 문의"{line_end}repeats = 2{line_end}'.encode(encoding))
    assert read_eval_file(path) == {"name": "고객 문의", "repeats": 2}


def test_broken_toml_is_named_by_file_and_line(path):
    path.write_text('name = "a"\ndataset = FAQ\n')
    with pytest.raises(InvalidInput, match=r"nightly\.toml is not valid TOML: .*line 2"):
        read_eval_file(path)


def test_a_file_that_is_too_large_is_refused(path):
    path.write_bytes(b"#" * (MAX_EVAL_FILE_BYTES + 1))
    with pytest.raises(InvalidInput, match=r"nightly\.toml: An eval file can have at most 5 MB"):
        read_eval_file(path)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_written_spec_reads_back_the_same(path, line_end):
    spec = spec_with(
        connection={"url": URL, "payload": {"q": "{{golden.input}}", "session": None}},
        metrics=[{"kind": "rubric", "criteria": f"Be kind.{line_end}Be brief."}],
    )
    write_eval_file(path, spec)
    assert parse_spec(read_eval_file(path)) == spec


def test_a_metrics_schema_is_written_as_json_text(path):
    write_eval_file(path, spec_with(metrics=[{"kind": "json_schema", "schema": {"const": None}}]))
    [metric] = read_eval_file(path)["metrics"]
    assert json.loads(metric["schema"]) == {"const": None}


def test_the_file_names_nothing_that_is_saved_in_the_workspace(path):
    write_eval_file(path, spec_with(connection={"url": URL, "saved": "App", "saved_id": "7"}, collection="Mine"))
    assert read_eval_file(path) == {
        "name": "Nightly",
        "dataset": "FAQ",
        "connection": {"url": URL},
        "metrics": [{"kind": "exact_match"}],
    }


def test_each_stored_secret_becomes_one_environment_variable(path):
    headers = {"X-Key": "${secret:a}", "X-Both": "${secret:b} ${secret:a}"}
    judge = {"base_url": URL, "model": "m", "api_key": "${secret:c}"}
    variables = write_eval_file(path, spec_with(connection={"url": URL, "headers": headers}, judge=judge))
    written = read_eval_file(path)
    assert variables == ["CONNECTION_SECRET", "CONNECTION_SECRET_2", "JUDGE_SECRET"]
    assert written["connection"]["headers"] == {
        "X-Key": "${CONNECTION_SECRET}",
        "X-Both": "${CONNECTION_SECRET_2} ${CONNECTION_SECRET}",
    }
    assert written["judge"]["api_key"] == "${JUDGE_SECRET}"
