"""Models and curves as HTML, for notebooks."""

import base64
import html
import io

import matplotlib
import numpy as np

from gleaner.metrics.curves import Curve
from gleaner.models.model import Model
from gleaner.report.plots import STYLE, draw_folds
from gleaner.report.showing import show


def curves_html(methods: dict[str, list[Curve]], caption: str = "") -> str:
    """Each method's curves, one per fold, as an embedded image."""
    image = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        draw_folds(methods).savefig(image, format="png", dpi=160, bbox_inches="tight")
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'<img src="{source}" width="400" alt="Recall-precision curve"><pre>{html.escape(caption)}</pre>'


def model_html(model: Model) -> str:
    """The curve through the model's operating points, above what `show` prints."""
    points = model.estimate.points
    text = show(model, None, everything=False)
    if not points or not points[-1].true_positives:  # There is no curve without a positive.
        return f"<pre>{html.escape(text)}</pre>"
    counts = np.array([(point.threshold, point.true_positives, point.false_positives) for point in points], float)
    thresholds, true_positives, false_positives = counts.T
    name = f"{model.method}, {model.estimate.source} examples"
    return curves_html({name: [Curve(thresholds, true_positives, false_positives)]}, text)
