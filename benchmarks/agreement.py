"""How far the default scoring agrees with people's labels, with no model. Each set goes through a real run."""

import random
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import combinations, count
from pathlib import Path
from statistics import correlation

from benchmarks import labelled
from benchmarks.labelled import Answer
from evaldesk.domain.cases import make_content
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import DatasetDetails, create_dataset
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import start_run
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.runs import load_results, result_ids
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases

_RANKS = {Verdict.FAILED: 0, Verdict.UNSURE: 1, Verdict.PASSED: 2}
_SPEED_CASES = 10_000
_names = count(1)


def measure(folder: Path, data: Path, tuning_half: bool) -> None:
    if not data.is_dir():
        raise SystemExit(f"There is no folder {data}. docs/metrics.md lists the files that it should hold.")
    held_out = not tuning_half
    print("On the held-out half of each set." if held_out else "On the half of each set that the rules were tuned on.")
    with closing(Workspace(folder / "agreement.evaldesk")) as workspace:
        _evouna(workspace, list(labelled.evouna(data, held_out)))
        for name, read in (
            ("NQ301", labelled.nq301),
            ("Korean bank pairs (model-labelled)", labelled.korean_bank),
            ("TruthfulQA", labelled.truthfulqa),
        ):
            answers = list(read(data, held_out))
            print(f"{name}: {_agreement(answers, scored(workspace, answers))}")
        _ragchecker(workspace, labelled.ragchecker(data, held_out))
        _gsm8k(workspace, list(labelled.gsm8k(data)))
        _speed(workspace, "English", list(labelled.nq301(data, held_out)))
        _speed(workspace, "Korean", list(labelled.korquad(data)))


def scored(workspace: Workspace, answers: Iterable[Answer], **scoring: object) -> list[RunCase]:
    """With `auto`, unless `scoring` gives other keys of an eval file."""
    return _run(workspace, _dataset(workspace, answers), scoring or {"collection": "auto"})


def _dataset(workspace: Workspace, answers: Iterable[Answer]) -> int:
    dataset_id = create_dataset(workspace, DatasetDetails(f"Set {next(_names)}")).id
    cases = [
        make_content(
            {
                "input": answer.question,
                "expected_output": answer.references[0],
                "accepted_outputs": answer.references[1:],
                # A blank cell would mean that there is no output to score.
                "actual_output": answer.output or " ",
            }
        )
        for answer in answers
    ]
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        edits.write(connection, dataset, added=cases)
    return dataset_id


def _run(workspace: Workspace, dataset_id: int, scoring: dict[str, object]) -> list[RunCase]:
    spec = resolve_spec(workspace, {"name": "agreement", "dataset": "-", **scoring})
    run_id = start_run(workspace, dataset_id, spec, Observer())
    return load_results(workspace, run_id, result_ids(workspace, run_id, ResultFilter()))


def _agreement(answers: Sequence[Answer], cases: Sequence[RunCase]) -> str:
    decided = [
        (case.verdict is Verdict.PASSED) == answer.is_right
        for answer, case in zip(answers, cases, strict=True)
        if case.verdict in (Verdict.PASSED, Verdict.FAILED)
    ]
    return (
        f"{sum(decided) / len(answers):.1%} agreement on {len(answers):,} answers; "
        f"{len(decided) / len(answers):.1%} decided, and {sum(decided) / len(decided):.1%} of those rightly"
    )


def _evouna(workspace: Workspace, answers: Sequence[Answer]) -> None:
    cases = scored(workspace, answers)
    print(f"EVOUNA NQ: {_agreement(answers, cases)}")
    ours = {}
    peoples = {}
    for system in labelled.EVOUNA_SYSTEMS:
        own = [(answer, case) for answer, case in zip(answers, cases, strict=True) if answer.system == system]
        ours[system] = sum(case.verdict is Verdict.PASSED for _, case in own) / len(own)
        peoples[system] = sum(answer.is_right for answer, _ in own) / len(own)
        gap = (ours[system] - peoples[system]) * 100
        print(f"  {system}: {ours[system]:.1%} passed, against people's {peoples[system]:.1%} ({gap:+.1f} points)")
    reversed_pairs = [(a, b) for a, b in combinations(ours, 2) if (ours[a] - ours[b]) * (peoples[a] - peoples[b]) < 0]
    print(f"  Pairs of systems reversed: {len(reversed_pairs)} of 10", *reversed_pairs)


def _ragchecker(workspace: Workspace, pairs: Sequence[labelled.Preference]) -> None:
    def answers(shift: int) -> list[Answer]:
        return [
            Answer(pair.question, [pair.reference], output, is_right=True)
            for position, pair in enumerate(pairs)
            for output in pairs[(position + shift) % len(pairs)].outputs
        ]

    cases = scored(workspace, answers(0))
    gaps = []
    votes = []
    against = 0
    for pair, first, second in zip(pairs, cases[::2], cases[1::2], strict=True):
        gaps += [second.scores[1].value - first.scores[1].value] * len(pair.votes)
        votes += pair.votes
        order = _RANKS[second.verdict] - _RANKS[first.verdict]
        against += all(order * vote < 0 for vote in pair.votes)
    print(f"RAGChecker pairs: reference_coverage correlates at {correlation(gaps, votes):.3f} with people")
    print(f"  answer_match orders {against} of {len(pairs)} pairs against both people; {_shares(cases)}")
    print(f"  Given the next question's answers: {_shares(scored(workspace, answers(1)))}")


def _shares(cases: Sequence[RunCase]) -> str:
    verdicts = [case.verdict for case in cases]
    return ", ".join(f"{verdicts.count(verdict) / len(verdicts):.1%} {verdict}" for verdict in reversed(_RANKS))


def _gsm8k(workspace: Workspace, answers: Sequence[Answer]) -> None:
    dataset_id = _dataset(workspace, answers)
    for name, scoring in (
        ("numeric_match", {"metrics": [{"kind": "numeric_match"}]}),
        ("auto", {"collection": "auto"}),
    ):
        flags = [Verdict.PASSED if answer.is_right else Verdict.FAILED for answer in answers]
        same = sum(case.verdict is flag for case, flag in zip(_run(workspace, dataset_id, scoring), flags, strict=True))
        print(f"GSM8K, all of it, with {name}: {same:,} of {len(answers):,} published flags")


def _speed(workspace: Workspace, language: str, answers: Sequence[Answer]) -> None:
    """A whole run on stored outputs, saved as it goes. The order is shuffled, so that no text is met twice in a row."""
    dataset_id = _dataset(workspace, random.Random(0).choices(answers, k=_SPEED_CASES))
    started = time.perf_counter()
    start_run(
        workspace,
        dataset_id,
        resolve_spec(workspace, {"name": "speed", "dataset": "-", "collection": "auto"}),
        Observer(),
    )
    print(f"Speed: {_SPEED_CASES / (time.perf_counter() - started):,.0f} short {language} cases a second")
