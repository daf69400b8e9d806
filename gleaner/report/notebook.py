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
    image = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        draw_folds(methods).savefig(image, format="png", dpi=160, bbox_inches="tight")
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'<img src="{source}" width="400" alt="Recall-precision curve"><pre>{html.escape(caption)}</pre>'


def model_html(model: Model) -> str:
    estimate, text = model.estimate, show(model, None, False)
    if not estimate.points[-1].true_positives:  # a curve needs a positive
        return f"<pre>{html.escape(text)}</pre>"
    points = np.array(
        [(point.threshold, point.true_positives, point.false_positives) for point in estimate.points], float
    )
    name = f"{model.method}, {estimate.source} examples"
    return curves_html({name: [Curve(*points.T)]}, text)
