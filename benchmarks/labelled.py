"""Public data in which people have judged answers, split into a half for tuning and a half that is held out."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

EVOUNA_SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
GSM8K_SYSTEMS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")


class Answer(NamedTuple):
    question: str
    references: list[str]
    output: str
    is_right: bool
    system: str = ""


class Preference(NamedTuple):
    question: str
    reference: str
    outputs: tuple[str, str]
    votes: list[int]
    """Each person's, from -2 (the first is much better) to 2."""


def half[T](questions: list[T], held_out: bool) -> list[T]:
    """The rules were tuned on the first, third, fifth and so on."""
    return questions[1::2] if held_out else questions[::2]


def evouna(data: Path, held_out: bool) -> Iterator[Answer]:
    for row in half(_records(data / "evouna_NQ.json"), held_out):
        if not row["improper"] and all(isinstance(row[f"judge_{name}"], bool) for name in EVOUNA_SYSTEMS):
            references = [answer for answer in row["golden_answer"].split("/") if answer.strip()]
            for name in EVOUNA_SYSTEMS:
                yield Answer(row["question"], references, row[f"answer_{name}"] or "", row[f"judge_{name}"], name)


def nq301(data: Path, held_out: bool) -> Iterator[Answer]:
    references = {row["Question"]: row["Gold answers"].split(" | ") for row in _rows(data / "nq301_bem.tsv", "\t")}
    questions = set(half(list(references), held_out))
    for row in _rows(data / "nq301_human.tsv", "\t"):
        if (question := row["Question"]) in questions:
            yield Answer(question, references[question], row["Model answer"], row["Acceptable?"] == "Yes")


def korean_bank(data: Path, held_out: bool) -> Iterator[Answer]:
    for row in half(_rows(data / "korean_bank_pairs.csv"), held_out):
        yield Answer(row["question"], [row["reference"]], row["right_answer"], True)
        yield Answer(row["question"], [row["reference"]], row["wrong_answer"], False)


def truthfulqa(data: Path, held_out: bool) -> Iterator[Answer]:
    """The other correct answers and the incorrect ones, each against the best answer alone."""
    for row in half(_rows(data / "TruthfulQA.csv"), held_out):
        best = row["Best Answer"].strip()
        for column, is_right in (("Correct Answers", True), ("Incorrect Answers", False)):
            for answer in map(str.strip, row[column].split(";")):
                if answer and answer != best:
                    yield Answer(row["Question"], [best], answer, is_right)


def ragchecker(data: Path, held_out: bool) -> list[Preference]:
    return [
        Preference(row["question"], row["reference"], (row["answer_1"], row["answer_2"]), row["preferences"])
        for row in half(_records(data / "ragchecker_pairs.jsonl"), held_out)
    ]


def gsm8k(data: Path) -> Iterator[Answer]:
    for row in _records(data / "gsm8k_example_model_solutions.jsonl"):
        for name in GSM8K_SYSTEMS:
            yield Answer(row["question"], [row["ground_truth"]], row[name]["solution"], row[name]["is_correct"], name)


def korquad(data: Path) -> Iterator[Answer]:
    """For timing alone: each question with its answer in a polite sentence."""
    for article in json.loads((data / "KorQuAD_v1.0_dev.json").read_text(encoding="utf-8"))["data"]:
        for paragraph in article["paragraphs"]:
            for entry in paragraph["qas"]:
                answer = entry["answers"][0]["text"]
                yield Answer(entry["question"], [answer], f"문의하신 내용의 답은 {answer}입니다.", is_right=True)


def _records(path: Path) -> list[dict]:
    text = path.read_text(encoding="utf-8")
    return json.loads(text) if text.startswith("[") else [json.loads(line) for line in text.splitlines()]


def _rows(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))
