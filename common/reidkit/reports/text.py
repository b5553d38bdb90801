"""Scores as a few lines for people."""

from typing import Any

_PERCENTAGES = {
    "rank1": "rank-1",
    "rank5": "rank-5",
    "rank10": "rank-10",
    "mAP": "mAP",
    "mAP_trapezoid": "mAP (trapezoid)",
    "mINP": "mINP",
    "pixel_accuracy": "pixel accuracy",
    "mean_accuracy": "mean accuracy",
    "mIoU": "mIoU",
}
_BY_PART = {"class_IoU": "IoU", "box_IoU": "box IoU", "missing": "missing parts"}
_TEST = {"flip": "flip fusion", "rerank": "re-ranked", "occlude": "occluded queries"}


def headline(scores: dict[str, Any]) -> str:
    if "PSNR" in scores:
        return f"PSNR {scores['PSNR']:.2f} dB  bicubic {scores['PSNR_bicubic']:.2f} dB"
    return "  ".join(
        f"{name} {scores[key]:.2%}" for key, name in _PERCENTAGES.items() if key in scores
    )


def format_scores(scores: dict[str, Any]) -> str:
    setting = [scores[key] for key in ("dataset", "protocol") if key in scores]
    setting += [name for key, name in _TEST.items() if scores.get("test", {}).get(key)]
    if count := scores.get("splits_averaged"):
        setting.append(f"mean over {count} of 20 splits")
    lines = ["; ".join(setting), headline(scores)]
    if "queries_scored" in scores:
        skipped = f", {n:,} with no match skipped" if (n := scores["queries_skipped"]) else ""
        lines.append(f"{scores['queries_scored']:,} queries{skipped}; {scores['rule']}")
    for key, name in _BY_PART.items():
        if scores.get(key):
            lines.append(f"{name}: " + ", ".join(f"{p} {v:.2%}" for p, v in scores[key].items()))
    if "nonstandard" in scores:
        lines.append(f"NOT the standard {scores['dataset']}: {scores['nonstandard']}")
    return "\n".join(filter(None, lines))


def format_counts(summary: dict[str, Any]) -> str:
    lines = [f"{summary['dataset']}; {summary['protocol']}"]
    for split, counts in summary.items():
        if isinstance(counts, dict):
            lines.append(f"{split:8}" + "".join(f"{n:9,} {what}" for what, n in counts.items()))
    if "junk" in summary:
        lines.append(f"{summary['junk']:,} junk images (identity -1) are left out")
    if "nonstandard" in summary:
        lines.append(f"NOT the standard {summary['dataset']}: {summary['nonstandard']}")
    return "\n".join(lines)


def format_matches(results: list[dict[str, Any]]) -> str:
    lines = []
    for result in results:
        lines.append(_printable(result["query"]))
        for rank, match in enumerate(result["matches"], start=1):
            lines.append(f"{rank:4}  {match['distance']:.4f}  {_printable(match['path'])}")
    return "\n".join(lines)


def _printable(name: str) -> str:
    """A file's name may hold control characters, which a terminal would obey."""
    return name if name.isprintable() else repr(name)
