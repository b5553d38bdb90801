from itertools import permutations

import torch
from torch.nn.functional import softplus

from reidkit.data.feeding import Feeder
from reidkit.models.losses import contrastive_loss, softmax_loss, triplet_loss
from reidkit.runs.config import load_config
from reidkit.runs.model_file import Model
from reidkit.runs.plan import open_task


def test_the_triplet_loss_takes_each_anchors_hardest_pair():
    features, identities = torch.tensor([[0.0], [1], [4], [3], [9]]), torch.tensor([0, 0, 0, 1, 1])
    gaps = torch.tensor([4 - 3, 3 - 2, 4 - 1, 6 - 1, 6 - 5.0])
    torch.testing.assert_close(triplet_loss(features, identities, None), softplus(gaps).mean())


def test_the_contrastive_loss_is_a_cross_entropy_for_each_pair():
    features, identities = torch.randn(9, 5), torch.arange(9) % 3
    logits = torch.cosine_similarity(features[:, None], features, 2) / 0.1
    each = [
        -torch.cat([logits[a, b, None], logits[a, identities != identities[a]]]).log_softmax(0)[0]
        for a, b in permutations(range(9), 2)
        if identities[a] == identities[b]
    ]
    found = contrastive_loss(features, identities, None, 0.1)
    torch.testing.assert_close(found, torch.stack(each).mean())


def test_an_absent_part_costs_no_loss():
    values, identities = torch.randn(8, 4), torch.arange(8) % 3
    present = torch.arange(8) < 6
    for loss in (
        triplet_loss,
        lambda *given: contrastive_loss(*given, temperature=0.1),
        lambda *given: softmax_loss(*given, smoothing=0.1),
    ):
        torch.testing.assert_close(
            loss(values, identities, present), loss(values[:6], identities[:6], None)
        )
        assert loss(values, identities, torch.zeros(8, dtype=torch.bool)) == 0


def test_a_covered_image_has_a_softmax_loss_but_is_in_no_pair():
    task = open_task(load_config("smoke/baseline", ["augment.occlude=0.4", "loss.contrastive=1"]))
    pipeline, calls = Model.assemble(task.config, task.people(), {}).pipeline, []
    pipeline.network.register_forward_hook(lambda _, views, heads: calls.append((*views, heads)))
    batch = Feeder(task.training_data(pipeline), pipeline.device)(next(task.batches(24)))
    losses = task.loss(pipeline, batch)
    ((view, heads),), identities = calls, batch["identities"]
    head, clear = heads["global"], view.covered.sum((1, 2, 3)) == 0
    assert 8 < clear.sum() < 20
    expected = {
        "global": softmax_loss(head.logits, identities, None, 0.1),
        "global triplet": triplet_loss(head.features[clear], identities[clear], None),
        "global contrastive": contrastive_loss(head.compared[clear], identities[clear], None, 0.1),
    }
    torch.testing.assert_close(losses, expected)
