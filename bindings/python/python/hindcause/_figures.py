"""The library's figures and reports, as a notebook shows them."""

import base64
import html
import pathlib
from dataclasses import dataclass, field

from ._errors import InputError
from ._forms import Path

#: The endings that need a conversion, each with its function in vl-convert and its options.
_CONVERSIONS: dict[str, tuple[str, dict[str, float]]] = {
    ".png": ("svg_to_png", {"scale": 3}),
    ".jpg": ("svg_to_jpeg", {"scale": 3}),
    ".jpeg": ("svg_to_jpeg", {"scale": 3}),
    ".pdf": ("svg_to_pdf", {}),
}


def _ending(path: Path, known: list[str]) -> str:
    """Refuses a name that promises another format. One without an ending promises none."""
    name = pathlib.Path(path)
    if name.suffix.lower() not in ["", *known]:
        raise InputError(f"{name.name!r} names a format that cannot be written; end it in one of {', '.join(known)}")
    return name.suffix.lower()


def _converted(svg: str, ending: str) -> bytes:
    try:
        import vl_convert
    except ModuleNotFoundError as cause:
        raise ImportError(
            f"a {ending} file needs `pip install vl-convert-python`; an .svg file needs nothing"
        ) from cause
    function, options = _CONVERSIONS[ending]
    return bytes(getattr(vl_convert, function)(svg, **options))


@dataclass(frozen=True)
class Figure:
    """A standalone SVG file, and how to read it."""

    file: str
    caption: str = field(repr=False)
    svg: str = field(repr=False)

    def save(self, path: Path) -> None:
        """Writes SVG, PNG, JPEG or PDF, as the name says. All but SVG need the package `vl-convert-python`."""
        ending = _ending(path, [".svg", *_CONVERSIONS])
        pathlib.Path(path).write_bytes(_converted(self.svg, ending) if ending in _CONVERSIONS else self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        # As an image, its styles and ids cannot meet those of the notebook.
        source, caption = base64.b64encode(self.svg.encode()).decode(), html.escape(self.caption)
        image = f'<img src="data:image/svg+xml;base64,{source}" alt="{html.escape(self.file)}" style="max-width:100%">'
        return f'<figure>{image}<figcaption class="tex2jax_ignore mathjax_ignore">{caption}</figcaption></figure>'


class Figures(dict[str, Figure]):
    """Figures by the stem of their files' names, such as `graph` or `map`. A notebook shows them all."""

    @classmethod
    def _of(cls, figures: list[tuple[str, str, str]]) -> "Figures":
        return cls({figure[0].removesuffix(".svg"): Figure(*figure) for figure in figures})

    def _repr_html_(self) -> str | None:
        return "".join(figure._repr_html_() for figure in self.values()) or None


@dataclass(frozen=True)
class Report:
    """The self-contained page `report.html`, and its figures."""

    html: str = field(repr=False)
    figures: Figures

    @classmethod
    def _of(cls, page: tuple[str, list[tuple[str, str, str]]]) -> "Report":
        return cls(page[0], Figures._of(page[1]))

    def save(self, path: Path) -> None:
        """Writes the page as HTML."""
        _ending(path, [".html", ".htm"])
        pathlib.Path(path).write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        # Without a base of its own, the page's links to its sections would load the notebook into the frame.
        page = html.escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:48em;border:0"></iframe>'
