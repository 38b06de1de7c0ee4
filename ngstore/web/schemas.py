"""The schemas of request bodies. No field can hold a model spec, a path or SQL."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ngstore import results
from ngstore.core.documents import Document
from ngstore.readers.columns import matching
from ngstore.web.settings import MAX_BATCH

T = TypeVar("T")
Batch = Annotated[list[T], Field(max_length=MAX_BATCH)]
Number = Annotated[int, Field(ge=0, le=2**31 - 1)]
Id = str | int
KeptModel = Annotated[str | None, Field(description="A kept model's name. By default the store's default.")]
Seen = Annotated[
    Number | None,
    Field(description="The revision that you saw. If a document has changed since, it is a 409."),
]
Yes = Annotated[
    bool | Annotated[str, Field(pattern="^[0-9a-f]{32}$")],
    Field(description="A guard's `confirmation` allows the change that it described. True allows any."),
]
RequestId = Annotated[
    str | None,
    Field(max_length=100, description="A unique name. The change is applied once, however often it is sent."),
]


def _without_history(row: dict[str, Any]) -> dict[str, Any]:
    """Drop the column in which an export records a document's source and corrections, as an upload does."""
    history = matching(row, ["ngstore"])
    return {name: value for name, value in row.items() if name not in history}


Row = Annotated[
    dict[str, Any],
    AfterValidator(_without_history),
    Field(description="An object with the columns that the store was trained on."),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Text(Body):
    text: str
    id: Id | None = None
    metadata: dict[str, Any] | None = None

    def document(self) -> Document:
        return Document(self.text, (), None if self.id is None else str(self.id), self.metadata)


class Labelled(Text):
    labels: list[str] | str

    def document(self) -> Document:
        labels = (self.labels,) if isinstance(self.labels, str) else tuple(self.labels)
        return Document(self.text, labels, super().document().id, self.metadata)


class Texts(Body):
    """Give `texts`, `documents` or `rows`."""

    texts: Batch[str] | None = None
    documents: Batch[Text] | None = None
    rows: Batch[Row] | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if [self.texts, self.documents, self.rows].count(None) != 2:
            raise ValueError("give texts, documents or rows")
        return self

    def all(self) -> list[Document] | list[Row]:
        """Return the request's rows, or else its texts as documents."""
        if self.rows is not None:
            return self.rows
        if self.texts is not None:
            return [Document(text) for text in self.texts]
        return [text.document() for text in self.documents or ()]


class Write(Body):
    """The fields of every request that changes the store."""

    author: Annotated[
        str, Field(max_length=200, description="Who is recorded as having made the change.")
    ] = "api"


class ClassifyByFile(Texts):
    """A request to classify texts, with the fields that a model file supports."""

    top: Number = 3
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    only: Annotated[
        list[str], Field(max_length=MAX_BATCH, description="The categories to choose among.")
    ] = []

    def to_classify(self) -> list[str] | list[Document] | list[Row]:
        """Return the input for `classify`, which alone takes strings for texts and not for paths."""
        return self.all() if self.texts is None else self.texts


class Classify(ClassifyByFile):
    model: KeptModel = None
    save: bool = False
    inbox: bool = False
    source: Annotated[
        str | None, Field(description="The source whose sync erases what is saved or kept.")
    ] = None
    yes: Yes = False


class Answers(BaseModel):
    answers: list[results.Prediction]


class FileStatus(BaseModel):
    model: str
    revision: int
    categories: int
    loaded_at: str
    error: str | None = Field(description="Why the file that is there now was not loaded.")


class ExplainByFile(Body):
    """A request to explain the answer for a `text` or a `row`, with the fields that a model file supports."""

    text: str | None = None
    row: Row | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.text is None) == (self.row is None):
            raise ValueError("give text or row")
        return self

    def record(self) -> str | Row:
        """Return the text or the row, whichever was given."""
        return (self.text or "") if self.row is None else self.row


class Explain(ExplainByFile):
    model: KeptModel = None


class Train(Write):
    documents: Batch[Labelled]
    source: Annotated[str, Field(description="A name to record for these documents.")] = "api"
    revision: Seen = None
    dry_run: bool = False
    yes: Yes = False


class AddToInbox(Texts, Write):
    source: str = "api"
    yes: Yes = False


class Relabel(Write):
    labels: Annotated[dict[str, list[str] | str], Field(max_length=MAX_BATCH, description="By id.")]
    request_id: RequestId = None
    revision: Seen = None
    dry_run: bool = False
    yes: Yes = False


class Search(Body):
    words: Annotated[
        str | None,
        Field(max_length=2_000, description='Whole words, "quoted phrases" or prefixes*; or an id.'),
    ] = None
    category: str | None = None
    metadata: Annotated[dict[str, Any] | None, Field(description="The value that each key must have.")] = None
    among: results.Among = "all"
    fingerprint: Annotated[
        str | None, Field(description="From the result that you saw. If that has changed since, it is a 409.")
    ] = None


class Selected(Write):
    """Give `ids`, or a `search`, which selects any number of records."""

    ids: Batch[Id] | None = None
    search: Search | None = None
    revision: Seen = None
    dry_run: bool = False
    yes: Yes = False

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.ids is None) == (self.search is None):
            raise ValueError("give ids or search")
        return self

    def selection(self) -> list[Id] | results.Search:
        """Return the ids or the search, whichever was given."""
        return results.Search(**self.search.model_dump()) if self.search else self.ids or []


class Remove(Selected):
    missing_ok: bool = False


class Undo(Write):
    revision: Annotated[Number | None, Field(description="By default the latest.")] = None
    request_id: RequestId = None
    dry_run: bool = False
    yes: Yes = False


class Rename(Write):
    name: str
    new_name: str
    inputs_mean: Literal["old", "new"] | None = None
    dry_run: bool = False
    yes: Yes = False


class Merge(Write):
    names: Batch[str]
    into: str
    inputs_mean: Literal["old", "new"] | None = None
    dry_run: bool = False
    yes: Yes = False


class Evaluate(Body):
    model: KeptModel = None
    folds: Annotated[int, Field(ge=2, le=10)] | None = None
    replay: Annotated[int, Field(ge=1)] | None = None
    group_by: str | None = None
    by: Annotated[list[str], Field(max_length=10)] = []


class File(Body):
    """Where a file's table is. These fields go in the query string, because the body is the file."""

    model_config = ConfigDict(strict=False)

    name: Annotated[
        str, Field(min_length=1, max_length=200, description="The file's name, which is its source.")
    ]
    sheet: str | None = None
    header_row: Annotated[Number | None, Field(description="From 1, or 0 if there is no header.")] = None


class Upload(File, Write):
    """The settings of an upload."""

    model_config = ConfigDict(strict=False)

    to: Annotated[
        Literal["documents", "inbox", "both"],
        Field(description="With `both`, labelled rows are learnt and the others wait in the inbox."),
    ] = "documents"
    keep_all: Annotated[bool, Field(description="Keep every row and column, for a download.")] = False
    dry_run: bool = False
    yes: Yes = False
    override: Annotated[bool, Field(description="Let the file's labels replace corrections.")] = False
    text_column: Annotated[list[str], Field(max_length=20)] = []
    label_column: Batch[str] = []
    id_column: str | None = None
    label_separator: str | None = None
    feature_column: Annotated[list[str], Field(max_length=20)] = []
    time_column: str | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    keep_column: Batch[str] = []
    ignore_column: Batch[str] = []


class Hold(Body):
    """The texts that one labelling screen still needs."""

    labeller: Annotated[str, Field(max_length=100)]
    keep: Batch[str] = []


class Cards(Hold):
    """The labelling screen's request for more texts."""

    #: The text on the screen, whose suggestions are to be brought up to date.
    current: str | None = None
    skip: Batch[str] = []
