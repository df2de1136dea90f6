"""A report as one self-contained HTML page."""

from collections.abc import Iterable
from html import escape

from evaldesk.assets import asset_path
from evaldesk.domain.i18n import language_code
from evaldesk.formats.document import Block, Chart, Charts, Figures, Grid, Heading, Paragraph, Text


def as_html(title: str, blocks: Iterable[Block]) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    return (
        f'<!doctype html>\n<html lang="{language_code()}"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>{asset_path('report.css').read_text('utf-8')}</style></head>\n<body><h1>{escape(title)}</h1>\n"
        + "\n".join(map(_html, blocks))
        + "\n</body></html>\n"
    )


def _tag(name: str, text: Text, style: str = "") -> str:
    words, tone = (text, "") if isinstance(text, str) else text
    classes = f"{style} {tone}".strip()
    return f'<{name} class="{classes}">{escape(words)}</{name}>' if classes else f"<{name}>{escape(words)}</{name}>"


def _html(block: Block) -> str:
    if isinstance(block, Heading):
        return _tag("h2", block.text)
    if isinstance(block, Paragraph):
        return _tag("p", (block.text, block.tone), "lead" * block.is_lead)
    if isinstance(block, Figures):
        tiles = (f"<div>{_tag('small', caption)}{_tag('b', value)}</div>" for caption, value in block.tiles)
        return f'<div class="figures">{"".join(tiles)}</div>'
    if isinstance(block, Grid):
        rows = [
            "".join(_tag("th", header) for header in block.headers),
            *("".join(_tag("td", cell) for cell in row) for row in block.rows),
        ]
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
    if isinstance(block, Charts):
        return f'<div class="charts">{"".join(map(_chart, block.charts))}</div>'
    columns = (
        "".join(
            _tag("h3", caption)
            + "<p>"
            + "".join(_tag("mark", part) if part[1] else escape(part[0]) for part in parts)
            + "</p>"
            for caption, parts in column
        )
        for column in block.columns
    )
    body = "".join(f"<div>{column}</div>" for column in columns)
    return (
        f"<details><summary>{_tag('b', block.status)} "
        f"{escape(block.title)}</summary><section>{body}</section></details>"
    )


def _chart(chart: Chart) -> str:
    tallest = max(count for _, _, counts in chart.series for count in counts) or 1
    shapes, step = [], 400 / len(chart.series[0][2])
    for position, (name, tone, counts) in enumerate(chart.series):
        width = (step - 6) / len(chart.series)
        for index, count in enumerate(counts):
            x, height = 13 + index * step + position * width, count / tallest * 92
            if count:
                shapes.append(
                    f'<rect class="{tone}" x="{x:.1f}" y="{118 - height:.1f}" width="{width:.1f}" '
                    f'height="{height:.1f}">'
                    f"<title>{escape(name)}: {count:,}</title></rect>"
                )
                shapes.append(
                    f'<text class="{tone}" x="{x + width / 2:.1f}" y="{114 - height:.1f}">{_brief(count)}</text>'
                )
    if chart.threshold is not None:
        shapes.append(f'<path class="threshold" d="M{10 + chart.threshold * 400:.1f} 4v114"/>')
    shapes += [f'<text x="{10 + n * 80}" y="134">{n / 5:g}</text>' for n in range(6)]
    legend = " ".join(_tag("span", (f"■ {name}", tone)) for name, tone, _ in chart.series)
    return (
        f"<figure><figcaption>{_tag('b', chart.title)}<small>{legend}</small></figcaption>"
        f'<svg viewBox="0 0 420 138" role="img"><path d="M10 118.5h400"/>{"".join(shapes)}</svg></figure>'
    )


def _brief(count: int) -> str:
    """No wider than its bar, whose tooltip has the exact count."""
    return str(count) if count < 1000 else f"{count / 1000:.1f}k" if count < 9950 else f"{count / 1000:.0f}k"
