from evaldesk.metrics.matching.match import listed


def test_a_list_shows_six_distinct_words_at_most():
    assert listed("aabcdefg") == "a, b, c, d, e, f, …"
