"""Figures as a Markdown table."""

from benchmarks.figures import Figure

HEAD = "| What | Measured | Target | Met | Note |\n| --- | ---: | ---: | --- | --- |"


def row(figure: Figure) -> str:
    bounds = (("≤", figure.under), ("≥", figure.at_least))
    target = ", ".join(f"{sign} {_amount(bound, figure.unit)}" for sign, bound in bounds if bound is not None)
    met = {True: "yes", False: "**no**", None: ""}[figure.met]
    return f"| {' | '.join([figure.what, _amount(figure.value, figure.unit), target, met, figure.note])} |"


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{number}{unit}" if unit in ("", "×", "%") else f"{number} {unit}"
