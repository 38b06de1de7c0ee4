"""Flattens the rows that labelling tools export into plain columns."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ngstore.core.metadata import canonical_json, plain
from ngstore.messages import Message
from ngstore.readers.columns import ColumnRules, listed, matching
from ngstore.readers.labels import majority
from ngstore.readers.rows import ColumnError
from ngstore.readers.values import are_names, as_list, as_text, is_chat

#: A row of Label Studio, Prodigy, doccano or a chat has at least one of these columns.
_TELLING_COLUMNS = frozenset({"data", "_task_hash", "answer", "messages"})


class Annotated(NamedTuple):
    """A flattened row, with what its annotations said."""

    values: Mapping[str, Any]
    #: Whether the annotator skipped or rejected the row. That is not the same as choosing no label.
    withheld: bool = False
    #: How many of its annotations lost to the majority.
    outvoted: int = 0
    #: The answers of all its annotations, which earlier releases took for its labels.
    all_answers: Sequence[Any] = ()


class Annotations:
    """A converter for the exports of Label Studio, Prodigy, doccano and Argilla, and for chat transcripts."""

    def __init__(self, rules: ColumnRules) -> None:
        self._rules = rules
        #: The names of the Label Studio controls that the input has had so far.
        self._controls: set[str] = set()
        self._label_roots = {name.partition(".")[0] for name in rules.label_names}
        self._status_columns = {f"{name}.status" for name in rules.label_names}

    def flatten(self, row: Mapping[str, Any]) -> Annotated:
        """Recognise which tool wrote a row, and return it as plain columns. Other rows are unchanged."""
        if _TELLING_COLUMNS.isdisjoint(row):
            return self._argilla(row)
        if isinstance(row.get("data"), Mapping) and isinstance(row.get("annotations"), list):
            return self._label_studio(row)
        if "_task_hash" in row or (
            row.get("answer") in ("accept", "reject", "ignore") and row.keys() & {"label", "accept"}
        ):
            return self._prodigy(row)
        if isinstance(row.get("data"), str) and row.keys() == {"id", "data", "label"}:
            # Older versions of doccano call the text "data".
            return Annotated({**row, "text": row["data"]})
        if is_chat(row) and not matching(row, self._rules.text_names):
            return Annotated({**_last_exchange(row["messages"]), **row})
        return self._argilla(row)

    def _argilla(self, row: Mapping[str, Any]) -> Annotated:
        """Reduce the responses to the labelling question to the majority of those that were submitted."""
        for column in self._status_columns.intersection(row):
            question = column.removesuffix(".status")
            given, statuses = (plain(row.get(name)) or [] for name in (question, column))
            if isinstance(given, list) and isinstance(statuses, list):
                pairs = zip(given, statuses, strict=False)
                return _with_majority_response(
                    row, question, [{"value": x, "status": status} for x, status in pairs]
                )
        for column in self._label_roots.intersection(row):
            if are_names(row[column]):
                continue
            if _are_responses(row[column]):
                path = f"{column}.value"
                return _with_majority_response(
                    row, path if path in self._rules.label_names else column, row[column]
                )
            for name, responses in row[column].items() if isinstance(row[column], Mapping) else ():
                path = f"{column}.{name}.value"
                if _are_responses(responses) and path in self._rules.label_names:
                    return _with_majority_response(row, path, responses)
        return Annotated(row)

    def _prodigy(self, row: Mapping[str, Any]) -> Annotated:
        """Take the accepted options as the labels, and withhold them if the task was rejected or ignored."""
        if matching(["answer"], self._rules.label_names):
            return Annotated(row)
        if isinstance(row.get("accept"), list):
            row = {**row, "label": [as_text(option, "label") for option in row["accept"]]}
        return Annotated(row, withheld=row.get("answer", "accept") != "accept")

    def _label_studio(self, task: Mapping[str, Any]) -> Annotated:
        """Make a column of each control, or question, of a task, with its annotations' majority answer."""
        done = [x for x in task["annotations"] if isinstance(x, Mapping) and not x.get("was_cancelled")]
        answers = _answers_by_control(done)
        self._controls.update(answers)
        controls, outvoted = {}, {}
        for name, given in answers.items():
            kind = "taxonomy" if "taxonomy" in given[0] else "choices"
            chosen, outvoted[name] = _vote([answer.get(kind) for answer in given])
            controls[name] = [{kind: chosen}]
        remembered = matching([*self._controls, *task["data"]], self._rules.mapping.label_columns)
        values = {**task, **task["data"], **({"id": task["id"]} if "id" in task else {})}
        if named := self._rules.options.label_columns or remembered:
            # A task that nobody has annotated may still have a label among its data.
            needs_annotation = (
                task["annotations"] or matching(self._controls, named) or not matching(values, named)
            )
            return Annotated(
                values | dict.fromkeys(self._controls) | controls,
                withheld=not done and bool(needs_annotation),
                outvoted=sum(outvoted[name] for name in matching(outvoted, named)),
                all_answers=[answer for name in matching(answers, named) for answer in answers[name]],
            )
        if len(self._controls) > 1 and self._rules.needs.labels:
            template = "the annotations answer several questions: {names}. Choose with {option.label_column}"
            raise ColumnError(
                Message(template, names=listed(sorted(self._controls))), parameter="label_column"
            )
        # A label that was imported with the task is not an annotation.
        values = {name: x for name, x in values.items() if not matching([name], self._rules.label_names)}
        values["label"] = next(iter(controls.values()), None)
        return Annotated(values, not done, sum(outvoted.values()), next(iter(answers.values()), ()))


def _answers_by_control(annotations: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Collect the answers to each Label Studio control that classifies the whole text.

    If any annotation is marked as the ground truth, the others are ignored.
    """
    answers: dict[str, list[Any]] = {}
    for annotation in [x for x in annotations if x.get("ground_truth")] or annotations:
        for result in annotation.get("result") or ():
            value = result.get("value") if isinstance(result, Mapping) else None
            if isinstance(value, Mapping) and value.keys() & {"choices", "taxonomy"} and "start" not in value:
                answers.setdefault(str(result.get("from_name") or "label"), []).append(value)
    return answers


def _last_exchange(turns: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the user's last turn as the text, and the reply as the label. Earlier turns are examples."""
    exchange = {"text": None, "label": None}
    for turn in turns:
        content: Any = turn.get("content")
        if isinstance(content, list):
            content = "\n".join(str(x["text"]) for x in content if isinstance(x, Mapping) and "text" in x)
        if turn["role"] == "user":
            exchange = {"text": content, "label": None}
        elif turn["role"] == "assistant":
            exchange["label"] = content
    return exchange


def _are_responses(value: Any) -> bool:
    """Return whether a value is a list of Argilla responses."""
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(x, Mapping) and "value" in x and x.keys() & {"status", "user_id"} for x in value)


def _with_majority_response(
    row: Mapping[str, Any], column: str, responses: Sequence[Mapping[str, Any]]
) -> Annotated:
    """Put the majority answer of the submitted Argilla responses into a row's `column`."""
    labels, outvoted = _vote([x["value"] for x in responses if x.get("status") not in ("discarded", "draft")])
    answers = [answer for response in responses for answer in as_list(response["value"])]
    return Annotated({**row, column: labels}, not labels, outvoted, answers)


def _vote(answers: Sequence[Any]) -> tuple[list[Any], int]:
    """Return the majority's choices and the number of outvoted answers. An answer is a choice or a list."""
    choices = (as_list(answer) for answer in answers if answer is not None)
    winners, outvoted = majority(Counter(frozenset(map(canonical_json, own)) for own in choices))
    return [json.loads(choice) for choice in sorted(winners)], outvoted
