import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torchvision.transforms.v2 import InterpolationMode
from torchvision.transforms.v2 import functional as reference

from reidkit.data.augment import augment, blur, jitter, turn
from reidkit.data.cache import Cached
from reidkit.data.config import AugmentConfig
from reidkit.data.feeding import Feeder, upload
from reidkit.data.occlusion import occlude
from reidkit.data.sampling import from_step, identity_batches, shuffled_batches
from reidkit.data.view import View

SIZE = (32, 16)


def images(count=2):
    return torch.randint(256, (count, 3, *SIZE), dtype=torch.uint8)


def turned(stored, degrees=0.0, flip=False, offset=(0.0, 0.0)):
    linear = turn(torch.tensor([degrees]), torch.ones(1), torch.tensor([flip]), aspect=2)
    return View(stored / 255, None, linear, torch.tensor([offset]))


def test_the_plain_view_is_a_bilinear_resize():
    stored = images()
    expected = F.interpolate(stored / 255, (56, 28), mode="bilinear")
    torch.testing.assert_close(View.of(stored).images((56, 28)), expected)


@given(st.floats(-30, 30))
def test_rotation_is_torchvisions(degrees):
    stored = images(1)
    expected = reference.rotate(stored / 255, degrees, InterpolationMode.BILINEAR)
    inner = np.s_[..., 10:-10, 5:-5]
    found = turned(stored, degrees).images(SIZE)
    torch.testing.assert_close(found[inner], expected[inner], atol=1e-4, rtol=0)


def test_flip_and_shift_are_torchvisions():
    stored = images(1)
    for view in (turned(stored, flip=True), View.of(stored).flipped()):
        torch.testing.assert_close(view.images(SIZE), reference.horizontal_flip(stored) / 255)
        assert view.is_mirrored.all()
    shifted = reference.affine(stored, 0, [-2, 4], 1, [0, 0]) / 255
    torch.testing.assert_close(turned(stored, offset=(0.25, -0.25)).images(SIZE), shifted)


@pytest.mark.parametrize("flip", [False, True])
def test_a_box_shows_its_own_pixels_even_when_flipped(flip):
    stored = images(1)
    crop = turned(stored, flip=flip).within(torch.tensor([[-1, -0.5, 0, 0.5]])).images((16, 8))
    expected = stored[..., 8:24, :8] / 255
    torch.testing.assert_close(crop, expected.flip(3) if flip else expected)


def test_colour_jitter_is_torchvisions_for_each_image():
    pixels, factors = images(3) / 255, torch.rand(3, 3) + 0.5
    for image, found, (b, c, s) in zip(
        pixels, jitter(pixels, *factors.T), factors.tolist(), strict=True
    ):
        expected = reference.adjust_contrast(reference.adjust_brightness(image, b), c)
        torch.testing.assert_close(found, reference.adjust_saturation(expected, s))


def test_blur_is_torchvisions_for_each_image():
    pixels = images(4) / 255
    for radius, found in enumerate(blur(pixels, torch.arange(4.0))):
        torch.testing.assert_close(found, reference.gaussian_blur(pixels[radius], 2 * radius + 1))


@pytest.mark.parametrize("name", ["rotation", "shift", "zoom", "blur", "colour", "tint", "erase"])
def test_each_augmentation_draws_for_each_image(name):
    config = AugmentConfig(flip=0, **{name: {"rotation": 30, "zoom": 1.5}.get(name, 0.5)})
    seen = augment(View.of(images(1).expand(64, -1, -1, -1)), config).images(SIZE)
    assert len(seen.flatten(1).unique(dim=0)) >= 4


def test_draws_fill_their_ranges():
    view = augment(View.of(images(2000)), AugmentConfig(rotation=30, shift=0.05))
    degrees = view.linear[:, 1, 1].acos().rad2deg()
    assert 29 < degrees.max() <= 30.01
    assert 0.099 < view.offset.abs().max() <= 0.1
    assert view.is_mirrored.float().mean() == pytest.approx(0.5, abs=0.04)


def test_masks_and_labels_take_the_images_warp():
    labels = torch.randint(3, (8, 4, 2)).repeat_interleave(8, 1).repeat_interleave(8, 2)
    painted = (F.one_hot(labels).permute(0, 3, 1, 2) * 255).byte()
    view = augment(View.of(painted, painted), AugmentConfig(rotation=30, shift=0.1, zoom=1.3))
    seen, masks, warped = view.images(SIZE), view.part_masks(SIZE), view.labels(labels, SIZE)
    torch.testing.assert_close(masks[:, 1:], seen[:, 1:])
    torch.testing.assert_close(masks.sum(1), torch.ones(8, *SIZE))
    clear = seen.amax(1) > 0.99
    assert torch.equal(warped[clear], seen.argmax(1)[clear])
    assert torch.equal(warped == 255, seen.sum(1) == 0)


@given(st.integers(1, 40), st.integers(2, 16), st.integers(0, 20))
def test_batches_have_one_shape_cover_each_epoch_and_resume(count, size, step):
    def batches():
        return shuffled_batches(np.arange(count) * 2, size, seed=1)

    drawn = np.stack([batch for batch, _ in zip(batches(), range(40), strict=False)])
    assert sorted(drawn.ravel()[count : 2 * count]) == list(range(0, 2 * count, 2))
    assert np.array_equal(next(from_step(batches(), step)), drawn[step])


@given(st.lists(st.integers(1, 9), min_size=3, max_size=8))
def test_identity_batches_hold_distinct_people_and_reach_every_image(sizes):
    identities = np.repeat(np.arange(len(sizes)), sizes)
    batches = identity_batches(np.arange(len(identities)), identities, 12, 4, seed=0)
    drawn = np.stack([next(batches) for _ in range(100)])
    for people in identities[drawn].reshape(-1, 3, 4):
        assert (people == people[:, :1]).all()
        assert len(set(people[:, 0])) == 3
    assert len(np.unique(drawn)) == len(identities)


def test_a_resident_split_serves_the_same_rows_as_a_streamed_one():
    split, rows = {"values": np.arange(700 * 3).reshape(700, 3)}, np.array([699, 0, 300, 0])
    streamed = Feeder(split, torch.device("cpu"))(rows)["values"]
    assert np.array_equal(streamed, split["values"][rows])
    assert torch.equal(upload(split, torch.device("cpu"))["values"][rows], streamed)


def test_occlusion_covers_a_side_with_the_same_region_of_another_image():
    cover = np.random.default_rng(0).integers(1, 256, (1, 3, 40, 20), np.uint8)
    black, covers = np.zeros((500, 3, 40, 20), np.uint8), np.concatenate([0 * cover, cover])
    covered = occlude(Cached("a", black), np.arange(400), Cached("b", covers), np.array([1])).array
    hidden = covered > 0
    assert np.array_equal(covered, cover * hidden)
    assert (hidden.mean((1, 2, 3)).min(), hidden.mean((1, 2, 3)).max()) == (0.3, 0.5)
    for edge in (hidden[:, 0, 0], hidden[:, 0, -1], hidden[:, 0, :, 0], hidden[:, 0, :, -1]):
        assert edge.all(1).mean() == pytest.approx(0.25, abs=0.06)


def test_a_cover_in_training_is_another_images_and_counts_as_background():
    stored, masks = images(200), torch.zeros(200, 2, *SIZE)
    masks[:, 1] = 255
    view = augment(View.of(stored, masks), AugmentConfig(flip=0, occlude=1))
    assert (
        0.28
        < view.covered.float().mean((1, 2, 3)).min()
        < view.covered.float().mean((1, 2, 3)).max()
        <= 0.5
    )
    assert torch.equal(view.pixels, torch.where(view.covered, stored.roll(100, 0), stored) / 255)
    assert torch.equal(view.part_masks(SIZE)[:, :1] == 1, view.covered)
    assert torch.equal(view.labels(torch.ones(200, *SIZE), SIZE) == 0, view.covered[:, 0])
