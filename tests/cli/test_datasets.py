import json


def test_datasets_and_cases(cli, tmp_path):
    (tmp_path / "a.csv").write_bytes("질문,답\n똠얌꿍 있나요?,네\n".encode("cp949"))
    assert "Read as cp949" in cli("dataset", "import", "a.csv", "--name", "FAQ").stderr
    added = cli.json("case", "add", "FAQ", "--input", " 둘째 ")
    assert (added["case_order"], added["input"]) == (1, "둘째")
    assert cli.json("case", "edit", "FAQ", added["id"]) == added
    assert cli.json("case", "edit", "FAQ", added["id"], "--expected-output", "답") == added | {"expected_output": "답"}
    assert "VALIDATION_ERROR" in cli("case", "add", "FAQ", "--input", " ", code=2).stderr
    assert "NOT_FOUND" in cli("case", "edit", "FAQ", "no-such-id", code=2).stderr
    assert "FORBIDDEN" in cli("case", "add", "FAQ", "--input", "q", code=2, LOGNAME="someone-else").stderr
    assert "--yes" in cli("case", "delete", "FAQ", added["id"], code=2).stderr
    cli("case", "delete", "FAQ", added["id"], "--yes")
    cli("dataset", "delete", "FAQ")
    assert cli.json("dataset", "list") == []
    cli("dataset", "restore", "FAQ")
    listed = cli.json("case", "list", "FAQ", PYTHONUTF8="0", PYTHONIOENCODING="ascii")
    assert (listed["total"], listed["total_cases"], listed["cases"][0]["input"]) == (1, 1, "똠얌꿍 있나요?")
    assert cli.json("dataset", "check", "FAQ")["findings"] == []
    cli("dataset", "export", "FAQ", "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text("utf-8")) == {
        "input": "똠얌꿍 있나요?",
        "expected_output": "네",
    }


def test_an_unreadable_file_is_named(cli, tmp_path):
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 cut short")
    assert "does not exist" in cli("dataset", "import", "absent.csv", "--name", "A", code=2).stderr
    assert (
        "broken.xlsx: This is not a readable" in cli("dataset", "import", "broken.xlsx", "--name", "A", code=2).stderr
    )
