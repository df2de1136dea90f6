"""Measures a configured judge against a file in which people have labelled each answer."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from evaldesk.analysis.calibration import Agreement
from evaldesk.analysis.statistics import wilson_interval
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter
from evaldesk.services.evaluation.eval_files import run_eval_file
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.runs import load_in_full, result_ids
from evaldesk.services.workspace import Workspace


def measure(folder: Path, eval_file: Path, label_column: str, good: str) -> None:
    with closing(Workspace(folder / "judge.evaldesk")) as workspace:
        run = run_report(workspace, run_eval_file(workspace, eval_file, Observer(told=print))).run
        cases = [load_in_full(workspace, run.id, case_id) for case_id in result_ids(workspace, run.id, ResultFilter())]
    labels = [case.content.field(f"custom.{label_column}") for case in cases]
    if good not in labels:
        raise SystemExit(f"No case has the label “{good}” in the column “{label_column}”.")
    cells = Counter((label == good, case.verdict) for label, case in zip(labels, cases, strict=True) if label)
    agreement = Agreement(
        *(cells[is_good, verdict] for is_good in (True, False) for verdict in (Verdict.PASSED, Verdict.FAILED))
    )
    print(f"{agreement.labels} of {run.total} cases have a label and a verdict; {run.errored} erred. {run.message}")
    if agreement.labels:
        low, high = wilson_interval(agreement.both_pass + agreement.both_fail, agreement.labels)
        print(f"Agreement: {agreement.accuracy:.1%} ({low:.1%} to {high:.1%})")
        print(f"Always giving the commoner label: {max(agreement.good, agreement.bad) / agreement.labels:.1%}")
        print(f"Kappa: {agreement.kappa.value:.2f}" if agreement.kappa else "Kappa: undefined")
        print(f"Bad answers let through: {agreement.let_through} of {agreement.bad}")
        print(f"Good answers rejected: {agreement.rejected_good} of {agreement.good}")
