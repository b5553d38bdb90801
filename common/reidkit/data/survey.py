"""Recognising, checking and counting a dataset, for `reid data`."""

from typing import Any

from pydantic import TypeAdapter
from tqdm import tqdm

from reidkit.config.draft import Draft
from reidkit.config.settings import Settings
from reidkit.data.config import ParsingDataConfig, ReidDataConfig
from reidkit.data.datasets import ParsingDataset, ReidDataset, Sample
from reidkit.data.discovery import find_parsing, find_reid, is_parsing
from reidkit.data.images import in_chunks, read_image


class _Reid(Settings):
    data: ReidDataConfig


class _Parsing(Settings):
    data: ParsingDataConfig


def survey(path: str, overrides: list[str]) -> dict[str, Any]:
    draft = Draft({"data": {"root": path}}, "PATH").override(overrides)
    dataset: ParsingDataset | ReidDataset
    if is_parsing(path):
        dataset = find_parsing(draft.check(TypeAdapter(_Parsing)).data)
    else:
        dataset = find_reid(draft.check(TypeAdapter(_Reid)).data)
        dataset.refuse_unmatched()

    def check(sample: Sample) -> None:
        read_image(sample.path)
        if isinstance(dataset, ParsingDataset):
            dataset.labels(sample, dataset.scheme)

    samples = [sample for split in dataset.splits.values() for sample in split]
    with tqdm(total=len(samples), desc="check", unit="image", leave=False, delay=1) as progress:
        for chunk in in_chunks(check, samples):
            progress.update(len(chunk))
    junk = {"junk": len(dataset.junk)} if isinstance(dataset, ReidDataset) and dataset.junk else {}
    return {**dataset.counts(), **dataset.describe(), **junk}
