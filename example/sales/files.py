"""Finds and reads the stores' files. It is plain Python, and imports nothing of Relatch's."""

import csv
from pathlib import Path

FOLDER = Path(__file__).parent / "data"


def list_files() -> list[str]:
    return sorted(path.name for path in FOLDER.glob("*.csv"))


def read_file(name: str) -> dict[str, list[dict[str, str]]]:
    with (FOLDER / name).open(newline="", encoding="utf-8") as file:
        return {"sales": list(csv.DictReader(file))}
