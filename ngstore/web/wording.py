"""The HTTP API's and the page's names for the options and commands that the library's messages mention."""

from string import Formatter
from typing import Any, ClassVar

from starlette.requests import Request

from ngstore.messages import REFERENCES, Command, Message, Option, Vocabulary

#: In an outline, this marks an option or a command that the interface lacks.
_MISSING = "{missing}"
_CLAUSE_BREAKS = (": ", "; ", ", or ", " (")
_ONLY_ELSEWHERE = "this can be done only on the command line"


class PartialVocabulary(Vocabulary):
    """The vocabulary of an interface that offers only some of the options and commands.

    Advice that the reader could not follow is left out: a sentence ends before its first clause that names
    something which the interface lacks. Clauses are found in the templates alone, and never in users' text.
    """

    options: ClassVar[dict[str, str]]
    commands: ClassVar[dict[str, str]]

    def option(self, name: str) -> str:
        return self.options.get(name, "")

    def command(self, command: Command) -> str:
        return self.commands.get(command.method, "")

    def fill(self, template: str, values: dict[str, Any]) -> str:
        texts: list[str] = []
        outline = self._outline(template, values, texts)
        sentences = map(_without_missing_clauses, outline.removesuffix(".").split(". "))
        kept = ". ".join(filter(None, sentences)) or _ONLY_ELSEWHERE
        full_stop = "." if outline.endswith(".") else ""
        return kept.format(*texts) + full_stop

    def _outline(self, template: str, values: dict[str, Any], texts: list[str]) -> str:
        """Merge a template and those of its nested messages into one, whose fields are all `{NUMBER}`.

        The text of each field is appended to `texts`, and its number is its index there.
        """
        outline, formatter = "", Formatter()
        for literal, field, format_spec, conversion in formatter.parse(template):
            outline += literal.replace("{", "{{").replace("}", "}}")
            if field is None:
                continue
            value, _ = formatter.get_field(field, (), values | REFERENCES)
            if isinstance(value, Message) and not conversion:
                outline += self._outline(value.template, value.values, texts)
            elif isinstance(value, Option | Command) and not self.word(value):
                outline += _MISSING
            else:
                text = format(formatter.convert_field(self.word(value), conversion), format_spec or "")
                # A value can be a whole sentence, so its full stop must show in the outline.
                outline += f"{{{len(texts)}}}." if text.endswith(".") else f"{{{len(texts)}}}"
                texts.append(text.removesuffix("."))
        return outline


def _without_missing_clauses(sentence: str) -> str:
    """Cut a sentence of an outline before its first clause that names a missing option or command."""
    before, missing, _ = sentence.partition(_MISSING)
    if not missing:
        return sentence
    return before[: max(0, *map(before.rfind, _CLAUSE_BREAKS))]


#: The request fields that have the same names as in Python.
_API_FIELDS = """by folds group_by id_column inbox inputs_mean label_column label_separator min_confidence
    missing_ok model replay save source top yes time_column date_order
    header_row sheet"""
#: An upload is read with the label names that the store remembers, so a message can be about them.
_REMEMBERED = {"label_names": "the store's list of label names"}


class ApiVocabulary(PartialVocabulary):
    """Names an option by its field in a request, and a command by its route."""

    options: ClassVar = {
        **{name: f"`{name}`" for name in _API_FIELDS.split()},
        **_REMEMBERED,
        "feature_columns": "`feature_column`",
        "ignore_columns": "`ignore_column`",
        "keep_columns": "`keep_column`",
        "text_columns": "`text_column`",
    }
    commands: ClassVar = {
        "categories": "`GET /api/categories`",
        "evaluate": "`POST /api/evaluate`",
        "export": "an export",
        "history": "`GET /api/history`",
        "merge_categories": "`POST /api/categories/merge`",
        "remove": "`POST /api/remove`",
        "train": "`POST /api/train`",
    }


class RowsVocabulary(ApiVocabulary):
    """The vocabulary of the routes that take rows. Unlike an upload, they have no field to name a column."""

    options: ClassVar = {name: word for name, word in ApiVocabulary.options.items() if "column" not in name}


class PageVocabulary(PartialVocabulary):
    """Names an option or a command by the label of its control, or by its screen."""

    options: ClassVar = {
        **_REMEMBERED,
        # The page always asks for five folds, which can be too many for a small store.
        "folds": "the number of folds",
        "date_order": "“Order of dates”",
        "feature_columns": "“Feature column”",
        "header_row": "“Header row”",
        "sheet": "“Sheet”",
        "time_column": "“Time column”",
        "id_column": "“Id column”",
        "label_column": "“Label column”",
        "label_separator": "“Between several labels”",
        "model": "“Model”",
        "text_columns": "“Text column”",
    }
    commands: ClassVar = {
        "categories": "the “Categories” screen",
        "evaluate": "“Evaluate” on the “Quality” screen",
        "export": "an export",
        "history": "the “History” screen",
        "merge_categories": "“Merge” on the “Categories” screen",
        "remove": "“Erase”",
        "runs": "the “Quality” screen",
        "train": "“Upload a file”",
    }


def wants_html(request: Request) -> bool:
    """Return whether a browser is navigating to this address, and so expects a whole page."""
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


def vocabulary_for(request: Request) -> Vocabulary:
    """Return the page's vocabulary for a request from a browser or the page's script, or else the API's."""
    if wants_html(request) or request.headers.get("ngstore-interface") == "page":
        return PageVocabulary()
    if request.url.path.endswith(("/classify", "/explain", "/inbox")):
        return RowsVocabulary()
    return ApiVocabulary()
