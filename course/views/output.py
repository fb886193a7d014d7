"""Put a view in a cell's output, in forms for JupyterLab, static pages and terminals.

    def show_stock(stock: dict[str, int]) -> None:
        import ipywidgets  # here, so that importing the view stays cheap

        def draw(sku: str) -> Markup:
            return card(sku, count(stock[sku], "unit"))

        picker = ipywidgets.Dropdown(options=list(stock))
        detail = ipywidgets.HTML(styled(draw(picker.value)))
        picker.observe(lambda change: setattr(detail, "value", styled(draw(change.new))), "value")
        show(join(*map(draw, stock)), text=str(stock), widget=ipywidgets.VBox([picker, detail]))

For Previous and Next over a sequence, `stepper` makes the widget.
"""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from markupsafe import Markup

from course.views.markup import join, tag

if TYPE_CHECKING:
    from ipywidgets import Widget


@cache
def _stylesheet() -> Markup:
    sheet = files("course.views").joinpath("style.css").read_text(encoding="utf-8")
    return tag("style", Markup(" ".join(sheet.split())))


def styled(body: Markup) -> str:
    """A whole piece of HTML with the stylesheet, such as an `ipywidgets.HTML` takes."""
    # Without the last two classes, MathJax would set the text between two prices as a formula.
    return str(join(_stylesheet(), tag("div", body, css="ll mathjax_ignore tex2jax_ignore")))


def show(body: Markup, *, text: str, widget: "Widget | None" = None) -> None:
    """Display one output: `widget` where widgets are live, else `body`, else the plain `text`."""
    from IPython.core.getipython import get_ipython
    from IPython.display import display

    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None:
        print(text)
        return
    # A run that allows no input, such as nbgrader's, has nobody to press buttons. Its feedback page
    # would prefer the widget to the HTML, and then show a blank.
    attended = kernel.get_parent().get("content", {}).get("allow_stdin", True)
    live = widget._repr_mimebundle_() if widget is not None and attended else {}
    display({**live, "text/html": styled(body), "text/plain": text}, raw=True)


def stepper(
    steps: int,
    draw: Callable[[int], Markup],
    *,
    above: Callable[[int], Markup] | None = None,
    noun: str = "Step",
) -> "Widget":
    """Previous, Next and a slider over `steps` steps, counted from 0 and drawn on demand.

    `draw(index)` fills the space below the controls, and `above(index)` the space above them.
    """
    import ipywidgets

    top, position, bottom = ipywidgets.HTML(), ipywidgets.Label(), ipywidgets.HTML()
    back, forward = (
        ipywidgets.Button(description=label, layout={"width": "7em", "flex": "none"})
        for label in ("Previous", "Next")
    )
    slider = ipywidgets.IntSlider(
        max=steps - 1, readout=False, tooltip=noun, layout={"flex": "0 1 18em"}
    )

    def redraw(_change: object = None) -> None:
        index = slider.value
        back.disabled, forward.disabled = index == 0, index == steps - 1
        position.value = f"{noun} {index + 1} of {steps}"
        top.value = styled(above(index)) if above else ""
        bottom.value = styled(draw(index))

    back.on_click(lambda _: setattr(slider, "value", slider.value - 1))
    forward.on_click(lambda _: setattr(slider, "value", slider.value + 1))
    slider.observe(redraw, "value")
    redraw()
    controls = ipywidgets.HBox([back, forward, slider, position]).add_class("ll-controls")
    return ipywidgets.VBox([top, controls, bottom])
