"""Renders a report as one self-contained HTML page."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from evaldesk.assets import asset_path
from evaldesk.domain.i18n import language_code
from evaldesk.formats.document import (
    Block,
    CardSection,
    CaseCard,
    Chart,
    Charts,
    Figures,
    Heading,
    Paragraph,
    ReportTable,
    Text,
    text_and_tone,
)

# The page quotes an app's outputs, so it may run no script and fetch nothing.
_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"

# A chart's geometry in SVG units, with y counted from the top.
_CHART_HEIGHT = 138
_SIDE_MARGIN = 10
_PLOT_WIDTH = 400
_PLOT_TOP = 4
_BASELINE = 118
_TALLEST_BAR = 92
_GAP_BETWEEN_BINS = 6
_GAP_BELOW_COUNT = 4
_AXIS_LABEL_Y = 134
_AXIS_STEPS = 5
# From here on a count rounds to 10.0k, which is wider than its bar.
_FIRST_COUNT_WITHOUT_DECIMAL = 9950


def as_html(title: str, blocks: Iterable[Block]) -> str:
    """The whole page, with its styles and charts inline."""
    styles = asset_path("report.css").read_text("utf-8")
    body = "\n".join(map(_block, blocks))
    return (
        f'<!doctype html>\n<html lang="{language_code()}"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_SECURITY_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>{styles}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n{body}\n</body></html>\n"
    )


def _block(block: Block) -> str:
    match block:
        case Heading():
            return _element("h2", block.text)
        case Paragraph():
            return _element("p", (block.text, block.tone), "lead" if block.is_lead else "")
        case Figures():
            return _figures(block)
        case ReportTable():
            return _table(block)
        case Charts():
            return f'<div class="charts">{"".join(map(_chart, block.charts))}</div>'
        case CaseCard():
            return _case_card(block)


def _element(tag: str, text: Text, css_class: str = "") -> str:
    """An element around escaped text, whose tone becomes a CSS class."""
    words, tone = text_and_tone(text)
    if css_class or tone:
        classes = f"{css_class} {tone}".strip()
        return f'<{tag} class="{classes}">{escape(words)}</{tag}>'
    return f"<{tag}>{escape(words)}</{tag}>"


def _figures(figures: Figures) -> str:
    tiles = (f"<div>{_element('small', caption)}{_element('b', figure)}</div>" for caption, figure in figures.tiles)
    return f'<div class="figures">{"".join(tiles)}</div>'


def _table(grid: ReportTable) -> str:
    body = "".join(_table_row("td", row) for row in grid.rows)
    return f"<table>{_table_row('th', grid.headers)}{body}</table>"


def _table_row(cell_tag: str, cells: Sequence[Text]) -> str:
    return "<tr>" + "".join([_element(cell_tag, cell) for cell in cells]) + "</tr>"


def _case_card(card: CaseCard) -> str:
    summary = f"{_element('b', card.status)} {escape(card.title)}"
    columns = "".join(f"<div>{''.join(map(_card_section, column))}</div>" for column in card.columns)
    return f"<details><summary>{summary}</summary><section>{columns}</section></details>"


def _card_section(section: CardSection) -> str:
    caption, parts = section
    text = "".join([_element("mark", (words, tone)) if tone else escape(words) for words, tone in parts])
    return f"{_element('h3', caption)}<p>{text}</p>"


def _chart(chart: Chart) -> str:
    legend = " ".join(_element("span", (f"■ {name}", tone)) for name, tone, _ in chart.series)
    # Half a unit down, so that the line falls on whole pixels.
    shapes = [f'<path d="M{_SIDE_MARGIN} {_BASELINE + 0.5}h{_PLOT_WIDTH}"/>', *_bars(chart)]
    if chart.threshold is not None:
        x = _SIDE_MARGIN + chart.threshold * _PLOT_WIDTH
        shapes.append(f'<path class="threshold" d="M{x:.1f} {_PLOT_TOP}v{_BASELINE - _PLOT_TOP}"/>')
    shapes.extend(_axis_labels())
    chart_width = _PLOT_WIDTH + 2 * _SIDE_MARGIN
    return (
        f"<figure><figcaption>{_element('b', chart.title)}<small>{legend}</small></figcaption>"
        f'<svg viewBox="0 0 {chart_width} {_CHART_HEIGHT}" role="img">{"".join(shapes)}</svg></figure>'
    )


def _bars(chart: Chart) -> Iterator[str]:
    """A bar for each bin that is not empty, with its count above it."""
    histograms = [counts for _, _, counts in chart.series]
    highest_count = max(map(max, histograms))
    bin_width = _PLOT_WIDTH / len(histograms[0])
    bar_width = (bin_width - _GAP_BETWEEN_BINS) / len(histograms)
    first_bar_x = _SIDE_MARGIN + _GAP_BETWEEN_BINS / 2
    for series_index, (name, tone, counts) in enumerate(chart.series):
        for bin_index, count in enumerate(counts):
            if not count:
                continue
            x = first_bar_x + bin_index * bin_width + series_index * bar_width
            height = count / highest_count * _TALLEST_BAR
            yield (
                f'<rect class="{tone}" x="{x:.1f}" y="{_BASELINE - height:.1f}" width="{bar_width:.1f}" '
                f'height="{height:.1f}"><title>{escape(name)}: {count:,}</title></rect>'
            )
            count_y = _BASELINE - _GAP_BELOW_COUNT - height
            yield f'<text class="{tone}" x="{x + bar_width / 2:.1f}" y="{count_y:.1f}">{_short_count(count)}</text>'


def _axis_labels() -> Iterator[str]:
    for step in range(_AXIS_STEPS + 1):
        x = _SIDE_MARGIN + step * _PLOT_WIDTH // _AXIS_STEPS
        yield f'<text x="{x}" y="{_AXIS_LABEL_Y}">{step / _AXIS_STEPS:g}</text>'


def _short_count(count: int) -> str:
    """A count that is no wider than its bar. The bar's tooltip has the exact one."""
    if count < 1000:
        return str(count)
    if count < _FIRST_COUNT_WITHOUT_DECIMAL:
        return f"{count / 1000:.1f}k"
    return f"{count / 1000:.0f}k"
