"""Rows as labelling tools export them, turned into plain columns."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ngstore.core.metadata import canonical_json, plain
from ngstore.readers.columns import ColumnRules, listed, matching
from ngstore.readers.labels import majority
from ngstore.readers.rows import ColumnError
from ngstore.readers.values import as_text, is_chat


class Annotated(NamedTuple):
    values: Mapping[str, Any]
    #: Whether the person skipped or rejected it. That is not the same as choosing no label.
    withheld: bool = False
    #: How many of its annotations lost to the majority.
    outvoted: int = 0
    #: The answers of all its annotations, which earlier releases took for its labels.
    all_answers: Sequence[Any] = ()


class Annotations:
    def __init__(self, rules: ColumnRules) -> None:
        self._rules = rules
        #: The names of the Label Studio controls that the input has had so far.
        self._controls: set[str] = set()
        self._label_roots = {name.partition(".")[0] for name in rules.label_names}
        self._status_columns = {f"{name}.status" for name in rules.label_names}

    def of(self, row: Mapping[str, Any]) -> Annotated:
        if isinstance(row.get("data"), Mapping) and isinstance(row.get("annotations"), list):
            return self._label_studio(row)
        if "_task_hash" in row or (
            row.get("answer") in ("accept", "reject", "ignore") and row.keys() & {"label", "accept"}
        ):
            return self._prodigy(row)
        if isinstance(row.get("data"), str) and row.keys() == {"id", "data", "label"}:  # older doccano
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
                return _by_responses(row, question, [{"value": x, "status": status} for x, status in pairs])
        for column in self._label_roots.intersection(row):
            if _are_responses(row[column]):
                return _by_responses(
                    row, f"{column}.value" if self._is_label(f"{column}.value") else column, row[column]
                )
            for name, responses in row[column].items() if isinstance(row[column], Mapping) else ():
                if _are_responses(responses) and self._is_label(f"{column}.{name}.value"):
                    return _by_responses(row, f"{column}.{name}.value", responses)
        return Annotated(row)

    def _is_label(self, path: str) -> bool:
        return path in self._rules.label_names

    def _prodigy(self, row: Mapping[str, Any]) -> Annotated:
        if matching(["answer"], self._rules.label_names):
            return Annotated(row)
        chosen = (
            {"label": [as_text(x, "label") for x in row["accept"]]}
            if isinstance(row.get("accept"), list)
            else {}
        )
        return Annotated({**row, **chosen}, withheld=row.get("answer", "accept") != "accept")

    def _label_studio(self, task: Mapping[str, Any]) -> Annotated:
        """Each control becomes a column. Annotations marked as the ground truth outrank the others."""
        done = [x for x in task["annotations"] if isinstance(x, Mapping) and not x.get("was_cancelled")]
        controls: dict[str, list[Any]] = {}
        for annotation in [x for x in done if x.get("ground_truth")] or done:
            for result in annotation.get("result") or ():
                value = result.get("value") if isinstance(result, Mapping) else None
                if (
                    isinstance(value, Mapping)
                    and value.keys() & {"choices", "taxonomy"}
                    and "start" not in value
                ):
                    controls.setdefault(str(result.get("from_name") or "label"), []).append(value)
        self._controls.update(controls)
        outvoted, all_answers = dict.fromkeys(controls, 0), dict(controls)
        for name, answers in controls.items():
            kind = "taxonomy" if "taxonomy" in answers[0] else "choices"
            chosen, outvoted[name] = _vote([answer.get(kind) for answer in answers])
            controls[name] = [{kind: chosen}]
        named = self._rules.options.label_columns or matching(
            [*self._controls, *task["data"]], self._rules.mapping.label_columns
        )
        values = {**task, **task["data"], **({"id": task["id"]} if "id" in task else {})}
        if named:
            return Annotated(
                values | dict.fromkeys(self._controls) | controls,
                withheld=not done
                and bool(
                    task["annotations"] or matching(self._controls, named) or not matching(values, named)
                ),
                outvoted=sum(outvoted[name] for name in matching(outvoted, named)),
                all_answers=[x for name in matching(all_answers, named) for x in all_answers[name]],
            )
        if len(self._controls) > 1 and self._rules.needs.labels:
            message = f"the annotations answer several questions: {listed(sorted(self._controls))}"
            raise ColumnError(f"{message}. Choose with `label_column`", parameter="label_column")
        # A label that came in with the task is no annotation.
        values = {name: x for name, x in values.items() if not matching([name], self._rules.label_names)}
        return Annotated(
            values | {"label": next(iter(controls.values()), None)},
            not done,
            sum(outvoted.values()),
            next(iter(all_answers.values()), ()),
        )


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
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(x, Mapping) and "value" in x and x.keys() & {"status", "user_id"} for x in value)


def _by_responses(row: Mapping[str, Any], column: str, responses: Sequence[Mapping[str, Any]]) -> Annotated:
    labels, outvoted = _vote([x["value"] for x in responses if x.get("status") not in ("discarded", "draft")])
    answers = [x for y in responses for x in (y["value"] if isinstance(y["value"], list) else [y["value"]])]
    return Annotated({**row, column: labels}, not labels, outvoted, answers)


def _vote(answers: Sequence[Any]) -> tuple[list[Any], int]:
    """Return the choices of most of the answers, each one choice or a list, and how many were outvoted."""
    choices = (answer if isinstance(answer, list) else [answer] for answer in answers if answer is not None)
    winners, outvoted = majority(Counter(frozenset(map(canonical_json, own)) for own in choices))
    return [json.loads(choice) for choice in sorted(winners)], outvoted
