import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reidkit.config.yaml_files import SHIPPED, scalar
from reidkit.errors import UserError
from reidkit.runs.config import load_config
from support import refused

MODEL = "model:\n  type: reidkit:Baseline\n"
RUNS = [
    path.relative_to(SHIPPED).with_suffix("").as_posix()
    for path in sorted(SHIPPED.rglob("*.yaml"))
    if path.parent.name != "tables" and path.name != "strong.yaml"
]


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, *overrides):
        (tmp_path / "mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(str(tmp_path / "mine.yaml"), overrides)

    return write_and_load


@pytest.mark.parametrize("name", RUNS)
def test_every_shipped_config_is_valid(name):
    assert load_config(name).model.type.partition(":")[0] in ("padp", "bmpp", "reidkit")


def test_a_file_lies_over_its_base_and_overrides_over_both(load, tmp_path):
    (tmp_path / "under.yaml").write_text(MODEL + "optimizer: {lr: 0.5, momentum: 0.3}\nseed: 1")
    config = load(
        "optimizer:\n  lr: 1e-3\nseed: 2\nbase: under.yaml", "seed=3", "model.size=[64, 32]"
    )
    assert (config.optimizer.lr, config.optimizer.momentum, config.seed) == (0.001, 0.3, 3)
    assert config.model.size == (64, 32)


def test_the_two_padp_recipes_hold_the_printed_and_the_mended_values():
    printed, paper = (load_config(f"padp/market1501{end}") for end in ("_as_printed", ""))
    assert (printed.optimizer.momentum, printed.schedule.gamma) == (0.1, 0.0001)
    assert (paper.optimizer.momentum, paper.schedule.gamma) == (0.9, 0.1)
    assert paper.augment == printed.augment
    assert paper.loss.triplet == paper.loss.label_smoothing == 0


def test_an_init_stage_takes_what_it_does_not_set_from_its_run():
    config = load_config("bmpp/market1501", ["data.root=/d", "model.backbone=resnet50", "seed=4"])
    assert (config.init.data.root, config.init.model.backbone, config.init.seed) == (
        "/d",
        "resnet50",
        4,
    )
    assert config.init.optimizer.name == "adam"
    assert config.init.optimizer.lr != config.optimizer.lr
    assert (config.parser.data.root, config.parser.model.backbone) == (None, "xception65")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("train:\n  stpes: 5", "mine.yaml:4: train.stpes: unknown key. Did you mean 'steps'?"),
        ("  backbon: x", "mine.yaml:3: model.backbon: unknown key. Did you mean 'backbone'?"),
        ("optimiser:\n  lr: 1", "mine.yaml:3: optimiser: unknown key. Did you mean 'optimizer'?"),
        ("train: {steps: many}", "mine.yaml:3: train.steps: should be a valid integer, not 'many'"),
        ("train: {steps: true}", "train.steps: should be a valid integer"),
        ("optimizer:\n  lr: 0,001", "optimizer.lr: should be a valid number"),
        ("optimizer: {lr: 1e999}", "optimizer.lr: should be a finite number"),
        ("seed: 1\nseed: 2", "mine.yaml:4: seed: duplicate key, first on line 3"),
        ("train:\n  steps:", "mine.yaml:4: train.steps: has no value"),
        ("train:\xa0\n  steps: 5", "non-breaking space"),
        ("train: 5", "train: should be a section of keys"),
        ("  size: [64]", "model.size: has too few items"),
        ("train:\n\tsteps: 5", "Indent with spaces"),
        ("base: mine.yaml", "inherits from itself"),
        ("base: padp/market150", "Did you mean 'padp/market1501'?"),
        ("task: parse", "Did you mean 'parsing'?"),
        ("upscale: rdn", "rdn: is needed"),
        ("loss: {triplet: 1}", "loss.instances: must be 2 or more"),
        ("parser: other.yaml", "name it under `base`"),
        ("a: &a {b: *a}", "levels"),
        ("#" * 300_000, "larger than"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named_with_its_file_and_key(load, text, expected):
    with pytest.raises(UserError) as caught:
        load(MODEL + text)
    assert expected in str(caught.value)


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("parser.train.step=5", "override 'parser.train.step=5': parser.train.step: unknown key"),
        ("model.type=padp:PADPP", "Did you mean 'PADP'?"),
        ("model.type=nowhere.py:Net", "cannot import"),
        ("train.steps", "must have the form key=value"),
        ("parser.base=bmpp/rdn", "parser.task: must be parsing"),
        ("seed=1", "data.root is not set"),
    ],
)
def test_a_wrong_override_stops_the_command_before_any_work(tmp_path, override, expected):
    assert expected in refused("train", "padp/market1501", override, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_fault_that_a_stage_inherits_is_named_once(tmp_path):
    message = refused("train", "bmpp/market1501", "train.stepz=1", "--out", tmp_path)
    assert message.count("unknown key") == 1
    assert "init." not in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(load, encoding):
    text = MODEL + "# café\noptimizer:\n  lr: 1E-3  \ntrain:\n  # steps: 4\n"
    assert load(text.replace("\n", "\r\n").encode(encoding)) == load(text)


def test_a_path_in_an_override_is_taken_as_typed(load):
    assert load(MODEL, "data.root=/a b/c: #1=é").data.root == "/a b/c: #1=é"


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "{:.17e}"]))
def test_a_number_is_a_number_however_it_is_written(number, form):
    assert scalar(form.format(number)) == number


def test_help_and_config_errors_do_not_wait_for_torch():
    script = (
        "import sys; from reidkit.cli.main import main\n"
        "assert main(['train', 'bmpp/market1501', 'model.dropot=1', '--out', 'x']) == 2\n"
        "assert not {'torch', 'numpy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
