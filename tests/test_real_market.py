"""Runs where MARKET1501 names a copy of Market-1501 with its `gt_query` folder."""

import os

import numpy as np
import pytest
import torch
from scipy.io import loadmat

from reidkit.data.config import ReidDataConfig
from reidkit.data.discovery import find_reid
from reidkit.metrics.distances import Embedded
from reidkit.metrics.retrieval import SameIdentity


@pytest.mark.skipif("MARKET1501" not in os.environ, reason="needs the real Market-1501")
def test_good_and_junk_are_markets_own():
    market = find_reid(ReidDataConfig(root=os.environ["MARKET1501"]))
    assert "nonstandard" not in market.describe()
    names = sorted(path.name for path in (market.root / "bounding_box_test").glob("*.jpg"))
    listed = {name: number for number, name in enumerate(names, start=1)}
    numbers = np.array([listed[sample.path.name] for sample in market.split("gallery")])
    query, gallery = (
        torch.tensor([(int(s.identity), int(s.camera)) for s in market.split(name)]).T.contiguous()
        for name in ("query", "gallery")
    )
    found = SameIdentity(Embedded(torch.empty(0), *gallery))(*query)
    for sample, columns, *kinds in zip(market.split("query"), *found, strict=True):
        for name, chosen in zip(("good", "junk"), kinds, strict=True):
            file = market.root / "gt_query" / f"{sample.path.name.partition('.')[0]}_{name}.mat"
            official = set(loadmat(file)[f"{name}_index"].ravel().tolist()) - {0}  # 0 means none.
            assert set(numbers[columns[chosen].tolist()].tolist()) == official
