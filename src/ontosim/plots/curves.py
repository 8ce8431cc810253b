"""F1 and F2 against the threshold: Figures 16 to 19 of Dong, Hussain and Chang (2011)."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from matplotlib.figure import Figure

from ontosim.evaluation.measures import Evaluation
from ontosim.measures.measure import Measure
from ontosim.measures.set_measure import SetMeasure
from ontosim.plots import style

_COLORS = (style.BLUE, style.ORANGE, style.GREEN, style.TEXT_COLOR)
_LINE_STYLES = ("-", "--", ":", "-.")


@style.use_style()
def threshold_curves(evaluations: Sequence[Evaluation], measures: Sequence[Measure | SetMeasure] = ()) -> Figure:
    """Draw a row of two panels per evaluation, with one line per measure."""
    figure = style.create_figure(7, 2.8 * len(evaluations))
    panels = figure.subplots(len(evaluations), 2, sharey=True, squeeze=False, gridspec_kw={"hspace": 0.3})
    for evaluation, pair in zip(evaluations, panels, strict=True):
        for index, (name, group) in enumerate(groupby(evaluation.thresholds(), itemgetter("measure"))):
            rows = list(group)
            color, line_style = _COLORS[index % len(_COLORS)], _LINE_STYLES[index // len(_COLORS) % len(_LINE_STYLES)]
            for axes, metric in zip(pair, ("f1", "f2"), strict=True):
                x, y = [row["threshold"] for row in rows], [row[metric] for row in rows]
                best = y.index(max(y))
                [line] = axes.plot(x, y, color=color, ls=line_style, lw=1.2)
                line.set(label=style.truncate_label(name), marker="o", markersize=3, markevery=[best])
                style.set_tooltip(line, f"{name}: {metric.upper()} {y[best]:.4f} at {x[best]:g}")
                axes.set(xlabel="threshold", ylabel=metric.upper())
        pair[1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    panels[0, 0].set_ylim(bottom=0)
    caption = f"{evaluations[0].judgements}. A dot marks the best threshold."
    return style.finalize_figure(
        figure, "F against the threshold", caption, *(f"Method: {measure.method}" for measure in measures)
    )
