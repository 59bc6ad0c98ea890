"""Answers to questions to a fitted `CaDRe`."""

import html
from typing import Any

from . import _native
from ._call import call
from ._errors import as_warnings, warn
from ._figures import Figures, Report
from ._forms import Form, Path
from ._graphs import Records, records


class Answer:
    """What the four kinds of answer share."""

    def __init__(self, native: _native.Answer, form: Form, threads: int | None) -> None:
        self._native, self._form, self._call = native, form, call(threads)
        self._tables = [
            records(columns | {name: form.labels_of(columns[name]) for name in named})
            for columns, named in native.tables()
        ]
        #: A record for each row of the command's main CSV file, with its columns.
        self.table: Records = self._tables[0]
        #: What was found, in a few sentences.
        self.findings = native.findings()
        #: What to be wary of.
        self.warnings = as_warnings(native.warnings())
        warn(self.warnings)

    def report(self) -> Report:
        """The page that the command line writes as `report.html`."""
        return Report._of(self._native.report(self._call))

    def figures(self) -> Figures:
        """The figures of the report, by name."""
        return self.report().figures

    def write(self, folder: Path, *, overwrite: bool = False, report: bool = True) -> None:
        """Writes the folder of results that the command line writes."""
        self._native.write(self._call, folder, overwrite, report)

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        first = next((figure._repr_html_() for figure in self.figures().values()), "")
        return "".join(f"<p>{html.escape(finding)}</p>" for finding in self.findings) + first


class Effects(Answer):
    """From `CaDRe.effect`. `table` is `effects.csv`. The responses have the form of the data, over steps from 0."""

    def _by_step(self, part: int) -> Any:
        table = self._native.series()[part]
        return self._form.labelled(table, "step", list(range(len(table.labels()))), keeps_units=True)

    @property
    def mediators(self) -> Records:
        """As in `mediators.csv`."""
        return self._tables[1]

    @property
    def response(self) -> Any:
        """The mean change of each variable, in its units."""
        return self._by_step(0)

    @property
    def low(self) -> Any:
        """The lower bound of its 90% interval."""
        return self._by_step(1)

    @property
    def high(self) -> Any:
        """The upper bound."""
        return self._by_step(2)


class Replay(Answer):
    """From `CaDRe.what_if`. `table` is `what_if.csv`. The series have the form of the data."""

    @property
    def observed(self) -> Any:
        """What happened."""
        return self._form.shaped(self._native.series()[0])

    @property
    def replayed(self) -> Any:
        """What would have happened with the same noise."""
        return self._form.shaped(self._native.series()[1])

    @property
    def difference(self) -> Any:
        """The second less the first."""
        return self._form.shaped(self._native.series()[2])


class Attribution(Answer):
    """From `CaDRe.attribute`. `table` is `attribution.csv`, whose amounts add up to `value - usual`."""

    @property
    def value(self) -> float:
        """The variable's value, or its mean over the period."""
        return self._native.numbers()[0]

    @property
    def usual(self) -> float:
        """Its mean in the fitted data."""
        return self._native.numbers()[1]


class Comparison(Answer):
    """From `CaDRe.compare`. `table` is `differences.csv`."""

    @property
    def p_value(self) -> float:
        """The chance of differences as large as these, if no edge has changed."""
        return self._native.numbers()[0]
