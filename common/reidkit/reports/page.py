"""Self-contained HTML pages."""

import io
from base64 import b64encode
from html import escape

from PIL import Image

MARK = '<meta name="generator" content="reidkit">'
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; margin: 2em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3em .7em; text-align: right; border-bottom: 1px solid #ddd; }
td { white-space: nowrap; }
thead th { vertical-align: bottom; border-bottom: 2px solid #1c1c1c; }
tr > :first-child, tr > :last-child { text-align: left; }
tr > :last-child { white-space: normal; min-width: 16em; color: #555; }
figure { margin: 1.5em 0; }
figure img { max-width: 100%; }
figcaption { color: #555; overflow-wrap: anywhere; }
.row { display: flex; gap: 8px; overflow-x: auto; border-top: 1px solid #ddd; }
.row figure { flex: 0 0 96px; font-size: 11px; margin: 1em 0; }
.row figure:first-child { margin-right: 1.5em; font-weight: bold; }
"""


def page(title: str, body: str) -> str:
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8">{MARK}\n'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>\n"
        f"<h1>{escape(title)}</h1>\n{body}\n</html>\n"
    )


def figure(image: Image.Image, caption: str, kind: str = "png") -> str:
    image.save(contents := io.BytesIO(), kind)
    source = f"data:image/{kind};base64,{b64encode(contents.getvalue()).decode()}"
    text = escape(caption)
    return f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>'
