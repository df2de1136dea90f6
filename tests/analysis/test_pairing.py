import pytest

from evaldesk.analysis.pairing import Identity, identity_of, pair_by_id, pair_by_question
from evaldesk.domain.cases import make_content


def test_across_datasets_duplicates_pair_with_their_twins():
    a = {1: Identity("q", ("x",)), 2: Identity("q", ("y",)), 3: Identity("r", ("x",)), 4: Identity("s", ())}
    b = {5: Identity("q", ("y",)), 6: Identity("r", ("z",)), 7: Identity("q", ("x",)), 8: Identity("q", ("x",))}
    assert pair_by_question(a, b) == ([(1, 7), (2, 5)], [(3, 6)], [4], [8])


def identity(further_keys=(), **fields):
    return identity_of(make_content({"input": "q", "expected_output": "a"} | fields), further_keys)


def test_on_one_dataset_cases_pair_by_id_in_any_order():
    assert pair_by_id([1, 2, 3], [4, 2, 1], edited={2}) == ([(1, 1)], [(2, 2)], [3], [4])


@pytest.mark.parametrize("fields", [{"input": "r"}, {"expected_output": "b"}, {"accepted_outputs": ["b"]}])
def test_the_question_and_its_right_answers_make_a_case_what_it_is(fields):
    assert identity(**fields) != identity()


def test_the_output_is_no_part_of_a_cases_identity():
    assert identity(actual_output="b") == identity()


def test_tags_are_part_of_the_identity_only_if_they_are_read():
    assert identity(tags=["t"]) == identity()
    assert identity(["tags"], tags=["t"]) != identity(["tags"])
