"""Rows as labelling tools export them, turned into plain columns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ngstore.readers.columns import ColumnRules, listed, matching
from ngstore.readers.rows import ColumnError
from ngstore.readers.values import as_text


class Annotated(NamedTuple):
    values: Mapping[str, Any]
    #: Whether the person skipped or rejected it. That is not the same as choosing no label.
    withheld: bool = False


class Annotations:
    def __init__(self, rules: ColumnRules) -> None:
        self._rules = rules
        #: The names of the Label Studio controls that the input has had so far.
        self._controls: set[str] = set()

    def of(self, row: Mapping[str, Any]) -> Annotated:
        if isinstance(row.get("data"), Mapping) and isinstance(row.get("annotations"), list):
            return self._label_studio(row)
        if "_task_hash" in row or (
            row.get("answer") in ("accept", "reject", "ignore") and row.keys() & {"label", "accept"}
        ):
            return self._prodigy(row)
        if isinstance(row.get("data"), str) and row.keys() == {"id", "data", "label"}:  # older doccano
            return Annotated({**row, "text": row["data"]})
        return Annotated(row)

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
            )
        if len(self._controls) > 1 and self._rules.needs.labels:
            message = f"the annotations answer several questions: {listed(sorted(self._controls))}"
            raise ColumnError(f"{message}. Choose with `label_column`", parameter="label_column")
        # A label that came in with the task is no annotation.
        values = {name: x for name, x in values.items() if not matching([name], self._rules.label_names)}
        return Annotated(values | {"label": next(iter(controls.values()), None)}, withheld=not done)
