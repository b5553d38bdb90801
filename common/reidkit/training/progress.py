"""How far a run has come: what it logs, and what it saves to resume from."""

import io
import math
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from reidkit.errors import UserError, blaming
from reidkit.files import atomic
from reidkit.parallel import from_each, highest, is_writer
from reidkit.training.learner import Learner, Losses

CHECKPOINT = "checkpoint.pt"
FORMAT = 1


@dataclass
class History:
    step: int = 0
    seconds: float = 0
    losses: list[dict[str, float]] = field(default_factory=list)
    """The means since the entry before, with the `step`."""
    validations: list[dict[str, float]] = field(default_factory=list)


class Progress:
    """Made on a folder with a checkpoint, it puts the learner back where that left off."""

    def __init__(self, folder: Path, learner: Learner) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self._path, self._learner, self.history = folder / CHECKPOINT, learner, History()
        if self._path.exists():
            self._resume()
        purge_step = self.history.step + 1
        self._board = SummaryWriter(str(folder), purge_step=purge_step) if is_writer() else None
        self._saved_step, self._saved_at = self.history.step, time.monotonic()
        self._sums: Losses = {}
        self._summed = 0

    def add(self, losses: Losses) -> None:
        """Counts a step, without waiting for the device."""
        if self._sums:
            torch._foreach_add_(list(self._sums.values()), list(losses.values()))
        else:
            self._sums = {name: loss.clone() for name, loss in losses.items()}
        self._summed += 1
        self.history.step += 1

    def log_losses(self, rate: float) -> float:
        """The mean total loss since the last call. It stops the run if that is not finite."""
        means = {name: total.item() / self._summed for name, total in self._sums.items()}
        self._sums, self._summed = {}, 0
        if not math.isfinite(total := sum(means.values())):
            raise self._diverged("The loss is")
        self._record("train", self.history.losses, {"loss": total, **means, "lr": rate})
        return total

    def log_validation(self, scores: dict[str, float]) -> None:
        scores = from_each(scores)[0]  # All processes must come to the same schedule.
        if not all(map(math.isfinite, scores.values())):
            raise self._diverged("The validation loss is")
        self._record("validation", self.history.validations, scores)

    def refuse_diverged(self) -> None:
        if highest(not self._learner.is_finite())[0]:
            raise self._diverged("The weights are")

    @property
    def unsaved_seconds(self) -> float:
        return time.monotonic() - self._saved_at

    def save(self) -> None:
        self.refuse_diverged()
        self.history.seconds += self.unsaved_seconds
        self._saved_step, self._saved_at = self.history.step, time.monotonic()
        state = {"format": FORMAT, "history": asdict(self.history), **self._learner.state_dict()}
        if not self._board:
            return
        # By way of memory, since torch's writer hides a full disk behind an error of its own.
        torch.save(state, contents := io.BytesIO())
        with atomic(self._path) as file:
            file.write(contents.getbuffer())
        self._board.flush()

    def close(self) -> None:
        if self._board:
            self._board.close()

    def _record(
        self, group: str, entries: list[dict[str, float]], values: dict[str, float]
    ) -> None:
        entries.append({"step": self.history.step, **values})
        if self._board:
            for name, value in values.items():
                self._board.add_scalar(f"{group}/{name}", value, self.history.step)

    def _resume(self) -> None:
        with blaming(f"{self._path} is damaged. Delete it to train from the start."):
            state: dict[str, Any] = torch.load(self._path, "cpu", weights_only=True)
            if state["format"] > FORMAT:
                raise UserError(f"{self._path} was written by a newer reidkit. Upgrade to resume.")
            self._learner.load_state_dict(state)
            self.history = History(**state["history"])

    def _diverged(self, subject: str) -> UserError:
        kept = f"{self._path} keeps step {self._saved_step:,}." if self._path.exists() else ""
        return UserError(
            f"{subject} not finite by step {self.history.step:,}, so training stopped. "
            f"Try a lower optimizer.lr, or train.precision=fp32. {kept}".strip()
        )
