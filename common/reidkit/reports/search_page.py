"""A search's ranked matches as a page."""

from pathlib import Path
from typing import Any

from reidkit.data.images import read_image
from reidkit.errors import UserError
from reidkit.files import write_text
from reidkit.reports.page import MARK, figure, page
from reidkit.reports.pictures import TILE

MAX_QUERIES, MAX_MATCHES = 100, 20


def refuse_foreign_page(path: Path) -> None:
    if path.exists():
        with path.open("rb") as file:
            if MARK.encode() not in file.read(256):
                raise UserError(
                    f"{path} exists and is no page of reidkit's. Choose another --page."
                )


def write_search_page(results: list[dict[str, Any]], path: Path) -> None:
    def tile(name: str, label: str) -> str:
        return figure(read_image(Path(name)).resize(TILE), f"{label} {name}", "jpeg")

    shown = results[:MAX_QUERIES]
    body = [f"<p>{len(shown):,} of {len(results):,} queries, with their matches and distances.</p>"]
    for result in shown:
        matches = (tile(m["path"], f"{m['distance']:.3f}") for m in result["matches"][:MAX_MATCHES])
        body.append(f'<div class="row">{tile(result["query"], "Query")}{"".join(matches)}</div>')
    write_text(path, page("Ranked matches", "\n".join(body)))
