from evaldesk.formats.dataset_formats import DATASET_FORMATS, READER_OF_SUFFIX, WRITER_OF_SUFFIX


def test_no_two_formats_share_a_suffix():
    suffixes = [suffix for each in DATASET_FORMATS for suffix in (each.suffix, *each.other_suffixes)]
    assert len(set(suffixes)) == len(suffixes)


def test_other_suffixes_are_read_but_not_written():
    assert {".txt", ".ndjson"} <= READER_OF_SUFFIX.keys() - WRITER_OF_SUFFIX.keys()
