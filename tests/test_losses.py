from itertools import permutations

import pytest
import torch
from torch.nn.functional import softplus

from reidkit.data.feeding import Feeder
from reidkit.models.losses import UNCOVERED, contrastive_loss, softmax_loss, triplet_loss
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


@pytest.mark.parametrize("seed", range(5))
def test_a_covered_image_looks_among_clear_ones_and_not_at_its_covers_person(seed):
    torch.manual_seed(seed)
    features, identities = torch.randn(16, 5), torch.arange(16) // 4
    covers = torch.randint(4, (16,)).where(torch.rand(16) < 0.4, UNCOVERED)
    distances = torch.cdist(features, features)
    logits = torch.cosine_similarity(features[:, None], features, 2) / 0.1
    triplets, contrasts = [], []
    for a in range(16):
        clear = [b for b in range(16) if b != a and covers[b] == UNCOVERED]
        matches = [b for b in clear if identities[b] == identities[a]]
        others = [b for b in clear if identities[b] not in (identities[a], covers[a])]
        if matches:
            triplets.append(softplus(distances[a, matches].max() - distances[a, others].min()))
        contrasts += [-logits[a, [b, *others]].log_softmax(0)[0] for b in matches]
    found = triplet_loss(features, identities, None, covers)
    torch.testing.assert_close(found, torch.stack(triplets).mean())
    found = contrastive_loss(features, identities, None, 0.1, covers)
    torch.testing.assert_close(found, torch.stack(contrasts).mean())


def test_the_losses_are_told_whose_pixels_cover_each_image():
    overrides = ["augment={occlude: 0.4, erase: 0, colour: 0}", "loss.contrastive=1"]
    task = open_task(load_config("smoke/baseline", overrides))
    pipeline, calls = Model.assemble(task.config, task.people(), {}).pipeline, []
    pipeline.network.register_forward_hook(lambda _, views, heads: calls.append((*views, heads)))
    batch = Feeder(task.training_data(pipeline), pipeline.device)(next(task.batches(24)))
    identities = batch["identities"]
    batch["images"] = identities.byte().view(-1, 1, 1, 1).expand_as(batch["images"])
    pipeline.network.losses = lambda heads, _: {"told": heads["global"].covers}
    losses = task.loss(pipeline, batch)
    ((view, heads),) = calls
    covers = (view.pixels * 255).round().long().where(view.covered, UNCOVERED).amax((1, 2, 3))
    assert 8 < (covers == UNCOVERED).sum() < 20
    head = heads["global"]
    expected = {
        "global": softmax_loss(head.logits, identities, None, 0.1),
        "global triplet": triplet_loss(head.features, identities, None, covers),
        "global contrastive": contrastive_loss(head.compared, identities, None, 0.1, covers),
        "told": covers,
    }
    torch.testing.assert_close(losses, expected)
