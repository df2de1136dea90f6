import csv
import io
import json
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats import reading, workbook
from evaldesk.formats.mapping import resolve_mapping
from evaldesk.formats.reading import BadRow, open_table, read_cases, read_file
from evaldesk.formats.table import ReadOptions


def read(data, suffix=".csv", **options):
    options = ReadOptions(**options)
    table = open_table(data if isinstance(data, bytes) else data.encode(), suffix, options)
    return list(read_cases(table, resolve_mapping(table.columns, options.mapping, has_header=options.has_header)))


def pairs(*arguments, **options):
    return [row[:2] for row in read(*arguments, **options)]


def book(sheets):
    """A cell is a value, or (value, number format)."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as made:
        for name, rows in sheets.items():
            sheet = made.add_worksheet(name)
            for r, row in enumerate(rows):
                for c, cell in enumerate(row):
                    value, pattern = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.write(r, c, value, made.add_format({"num_format": pattern}))
    return data.getvalue()


CLEAN = '질문,기준답변\n똠얌꿍 있나요?,네\n수수료는?,"1,000원"\n'
EXPECTED = [("똠얌꿍 있나요?", "네"), ("수수료는?", "1,000원")]


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "cp949", "utf-16", "utf-16-le")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n , \n"),
        CLEAN.replace("\n", ",\n"),
        "FAQ 목록,\n,\n" + CLEAN,
        "Questions\n" + CLEAN,
        "# Exported: 2026-01-01, by hand\n" + CLEAN,
        "```csv\n" + CLEAN + "```\n",
        CLEAN + CLEAN.splitlines()[0] + "\n---,---\n",
        "문의;모범 답안\n똠얌꿍 있나요?;네\n수수료는?;1,000원",
        "sep=;\n문의;모범 답안\n똠얌꿍 있나요?;네\n수수료는?;1,000원",
        " QUESTION \tReference Answer (required)\n똠얌꿍 있나요?\t네\n수수료는?\t1,000원",
        'question, answer\n똠얌꿍 있나요?, 네\n수수료는?, "1,000원"',
        "answer|question\n네|똠얌꿍 있나요?\n1,000원|수수료는?",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert pairs(data) == EXPECTED


def test_one_korean_row_among_many_english_ones_decides_the_encoding():
    data = ("question,answer\n" + "What is it?,This\n" * 30_000 + "영업시간은?,9시부터\n").encode("cp949")
    assert pairs(data)[-1] == ("영업시간은?", "9시부터")


def test_a_chosen_encoding_is_strict():
    with pytest.raises(InvalidInput, match="Line 2 is not valid euc-kr"):
        read(CLEAN.encode("cp949"), encoding="euc-kr")


def test_cells_are_text():
    cells = ["04524", "1.10", "NA", "None", "TRUE", "", "'=1", " x "]
    assert [answer for _, answer in pairs("q,a\n" + "".join(f"q,{cell}\n" for cell in cells))] == cells
    assert pairs('{"q": 7, "a": 1.10}\n{"q": "x", "a": NaN}\n', ".jsonl") == [("7", "1.10"), ("x", "")]


def test_long_cells_are_whole_or_reported_by_row():
    lines = "\n".join(["줄"] * 300)
    rows = read(f'q,a\n1,"{lines}"\n2,{"가" * 100_000}\n3,{"x" * 140_000}\n4,ok\n')
    assert [rows[0][1], rows[1][1], rows[3][1]] == [lines, "가" * 100_000, "ok"]
    assert rows[2] == BadRow(303, "Reference answer has 140,000 characters; the limit is 100,000.")


def test_one_column_keeps_its_commas():
    assert pairs('question\nHello, world\n"A, ""B"""\nx; y\n') == [("Hello, world", ""), ('A, "B"', ""), ("x; y", "")]


def test_quotes_in_tab_separated_text_are_literal_unless_the_file_quotes():
    assert pairs('q\ta\n"Go," he said\t"open\nnext\tclosed"\n', ".tsv") == [
        ('"Go," he said', '"open'),
        ("next", 'closed"'),
    ]
    assert pairs('q\ta\n"Hi"\t5" nail\n', ".tsv") == [('"Hi"', '5" nail')]
    assert pairs('q\ta\n"two\nlines"\t"say ""hi"""\n', ".tsv") == [("two\nlines", 'say "hi"')]


def test_damage_is_named_by_line():
    with pytest.raises(InvalidInput, match="Line 3: a cell opens with a double quote"):
        read('q,a\n1,2\n3,"open\n5,6\n')
    assert "has 3 cells" in read("q,a\nHello, you,2\n")[0].reason
    assert [row[0] for row in read('{"q": "a"}\n{"q": \n\n{"q": "c"}\n[1]', ".jsonl")] == ["a", 2, "c", 5]
    with pytest.raises(InvalidInput, match="Line 3, column 3"):
        read('[\n {"q": "a"}\n  {"q": "b"}\n]', ".json")


CELL = st.text(st.sampled_from("ab가,;\"\n\t|' "), min_size=1).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, delimiter, quoting):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("question", "answer"), *rows])
    assert pairs(text.getvalue()) == rows


@pytest.mark.parametrize(
    "document",
    [
        [{"question": "a", "answer": "1"}, {"question": "b", "answer": "2"}],
        {"version": 1, "data": [{"question": "a", "answer": "1"}, {"question": "b", "answer": "2"}]},
        {"question": ["a", "b"], "ground_truth": ["1", "2"]},
        {"question": {"0": "a", "1": "b"}, "answer": {"0": "1", "1": "2"}},
        [["question", "answer"], ["a", 1], ["b", 2]],
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_shapes(document, indent):
    assert pairs(json.dumps(document, indent=indent), ".json") == [("a", "1"), ("b", "2")]


def test_nested_json_is_reached_by_dotted_paths():
    record = {"messages": [{"content": "q"}], "answers": {"text": ["a", "b"]}, "source": {"page": 3}}
    (case,) = read(
        json.dumps(record), ".jsonl", mapping={"input": "messages.0.content", "expected_output": "answers.text.0"}
    )
    assert (case.input, case.expected_output, case.custom["source.page"]) == ("q", "a", "3")


@pytest.mark.parametrize(
    ("columns", "mapping"),
    [
        (["question", "answer"], {"input": "question", "expected_output": "answer"}),
        (
            ["question", "answer", "ground_truth"],
            {"input": "question", "expected_output": "ground_truth", "actual_output": "answer"},
        ),
        (
            ["user_input", "response", "reference", "retrieved_contexts"],
            {
                "input": "user_input",
                "actual_output": "response",
                "expected_output": "reference",
                "retrieval_context": "retrieved_contexts",
            },
        ),
        (["instruction", "input", "output"], {"input": "instruction", "context": "input", "expected_output": "output"}),
    ],
)
def test_suggested_mappings(columns, mapping):
    assert resolve_mapping(columns, {}) == mapping


def test_other_columns_are_kept_and_a_header_can_be_absent():
    assert read("q,Level,Level,\nx,1,2,3\n")[0].custom == {"Level": "1", "Level (2)": "2", "Column 4": "3"}
    assert pairs("a,b,c\nd,e,f\n", has_header=False, mapping={"input": "3", "expected_output": "1"}) == [
        ("c", "a"),
        ("f", "d"),
    ]


def test_a_workbook_reads_as_it_looks():
    shown = {
        "7": 7,
        "0.3": 0.1 + 0.2,
        "15%": (0.15, "0%"),
        "1.10": (1.1, "0.00"),
        "04524": (4524, "00000"),
        "-1,200원": (-1200, '#,##0"원"'),
        "010-2345-6789": (1023456789, "000\\-0000\\-0000"),
        "2026-03-01": (date(2026, 3, 1), "m/d/yy"),
        "2026년 3월 1일": (date(2026, 3, 1), 'yyyy"년" m"월" d"일"'),
        "2026-03-01 09:30": (datetime(2026, 3, 1, 9, 30), "yyyy-mm-dd hh:mm"),  # noqa: DTZ001
        "TRUE": True,
        "(1,234.50)": (-1234.5, "#,##0.00_);(#,##0.00)"),
        "30:00": (1.25, "[h]:mm"),
        "2:30 PM": (14.5 / 24, "h:mm AM/PM"),
    }
    data = book(
        {"Read me": [["Notes"]], "FAQ": [["Title"], [], ["질문", "정답"], *(["q", cell] for cell in shown.values())]}
    )
    assert [answer for _, answer in pairs(data, ".xlsx")] == list(shown)
    assert pairs(data, ".xlsx", sheet="Read me", has_header=False) == [("Notes", "")]
    with pytest.raises(InvalidInput, match="Its sheets: “Read me”, “FAQ”"):
        read(data, ".xlsx", sheet="Other")


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    for depth in (101, 100_000):
        with pytest.raises(InvalidInput, match="more than 100 levels"):
            read('{"q": "a", "x": ' + "[" * depth + "]" * depth + "}", ".json")
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 10**6)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (10**6 + 1))
    with pytest.raises(InvalidInput, match="unpacks to more than"):
        read(packed.getvalue(), ".xlsx")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(reading.MAX_FILE_BYTES + 1)
    with pytest.raises(InvalidInput, match="larger than 2 GB"):
        read_file(tmp_path / "huge.csv")


@given(
    st.binary() | st.text('{}[]",:q1 \n\t').map(str.encode), st.sampled_from([".csv", ".json", ".tsv"]), st.booleans()
)
def test_any_bytes_give_rows_or_a_clear_refusal(data, suffix, as_zip):
    try:
        rows = read(b"PK\x03\x04" * as_zip + data, suffix)
    except InvalidInput as error:
        assert str(error)
    else:
        assert all(isinstance(row, BadRow) or row.input for row in rows)


def test_merged_cells_fill_their_rows_and_a_formula_with_no_value_is_a_bad_row():
    made, data = openpyxl.Workbook(), io.BytesIO()
    for row in (["question", "answer"], ["a", "7 days"], ["b"], ["c"], ["d", "=1+2"]):
        made.active.append(row)
    made.active.merge_cells("B2:B3")
    made.save(data)
    *good, bad = read(data.getvalue(), ".xlsx")
    assert [case[:2] for case in good] == [("a", "7 days"), ("b", "7 days"), ("c", "")]
    assert bad.number == 5 and "no saved value" in bad.reason


@pytest.mark.parametrize("lines", [1, 2])
def test_chat_records(lines):
    turns = [
        {"role": role, "content": text} for role, text in (("system", "Be kind"), ("user", "q"), ("assistant", "a"))
    ]
    cases = read((json.dumps({"messages": turns}) + "\n") * lines, ".jsonl")
    assert [(*case[:2], case.custom) for case in cases] == [("q", "a", {"messages.0.content": "Be kind"})] * lines
