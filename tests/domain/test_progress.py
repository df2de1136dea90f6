from evaldesk.domain.progress import ignore_progress, with_progress


def fractions_reported(count, total):
    fractions = []
    list(with_progress(range(count), total, fractions.append))
    return fractions


def test_every_item_is_passed_on():
    assert list(with_progress("abc", 3, ignore_progress)) == ["a", "b", "c"]


def test_progress_is_reported_every_thousand_items():
    assert fractions_reported(2500, total=2500) == [0, 0.4, 0.8]


def test_progress_stops_at_one_when_the_total_was_too_low():
    assert fractions_reported(1001, total=0) == [0, 1]
