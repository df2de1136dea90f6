"""Seeded English and Korean cases of any number."""

import csv
import random
from pathlib import Path

_SYLLABLES = "가나다라마바사아자차카타파하고노도로모보소오조초은는이를에서요금환불배송문의신청"


def write_cases(path: Path, count: int, seed: int, wrong_share: float = 0.3) -> Path:
    """The questions depend only on `count`, and the stored outputs on `seed`."""
    text = random.Random(count)
    outputs = random.Random(seed)
    english = ["".join(text.choices("etaoinshrdlucmfw", k=text.randint(2, 9))) for _ in range(5000)]
    korean = ["".join(text.choices(_SYLLABLES, k=text.randint(1, 4))) for _ in range(5000)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["question", "reference", "output", "tags", "channel"])
        for number in range(count):
            words = korean if number % 2 else english
            question = " ".join(text.choices(words, k=text.randint(5, 20))) + "?"
            reference = " ".join(text.choices(words, k=text.randint(5, 40))) + f" {number % 997}."
            output = " ".join(outputs.choices(words, k=20)) if outputs.random() < wrong_share else reference
            writer.writerow([question, reference, output, f"topic {number % 12}", ("app", "web", "call")[number % 3]])
    return path


def write_long_outputs(path: Path, seed: int) -> Path:
    """Ten outputs of 100,000 characters. Between two seeds, about one word in fifty differs."""
    text = random.Random(0)
    changes = random.Random(seed)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["question", "reference", "output"])
        for number in range(10):
            words = ["".join(text.choices(_SYLLABLES if number % 2 else "etaoinshr", k=4)) for _ in range(20_000)]
            output = " ".join("edit" if changes.random() < 0.01 else word for word in words)
            writer.writerow([f"Question {number}", words[0], output])
    return path


def write_answer_columns(path: Path, count: int, variants: int) -> Path:
    """A column `bot N` for each variant. Each is right three points less often than the one before."""
    chance = random.Random(count)
    english = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(5000)]
    korean = ["".join(chance.choices(_SYLLABLES, k=chance.randint(1, 4))) for _ in range(5000)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["question", "reference", *(f"bot {variant}" for variant in range(variants))])
        for number in range(count):
            words = korean if number % 2 else english
            question, reference, *wrong = (" ".join(chance.choices(words, k=25)) for _ in range(variants + 2))
            outputs = [reference if chance.random() < 0.8 - 0.03 * n else wrong[n] for n in range(variants)]
            writer.writerow([question, reference, *outputs])
    return path
