import pytest

from evaldesk.domain.errors import InvalidInput
from tests.formats.importing import pairs_in, table_of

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
    assert pairs_in(data) == EXPECTED


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".log"])
def test_json_records_are_read_whatever_the_files_name(suffix):
    assert pairs_in('[{"q": "a", "a": "1"}]', suffix) == [("a", "1")]


def test_a_table_tells_how_its_text_was_decoded():
    table = table_of(CLEAN.encode("cp949"))
    assert (table.encoding, table.non_ascii_line) == ("cp949", "질문,기준답변")


@pytest.mark.parametrize(("header", "question"), [("input,expected_output", "=1"), ("question,answer", "'=1")])
def test_formulas_are_unescaped_only_in_evaldesks_own_exports(header, question):
    assert pairs_in(f"{header}\n'=1,a\n") == [(question, "a")]


def test_an_old_workbook_is_refused_with_advice():
    with pytest.raises(InvalidInput, match=r"old \.xls workbook"):
        table_of(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ".xlsx")
