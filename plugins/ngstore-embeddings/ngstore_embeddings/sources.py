"""Where a model's files come from: the Hugging Face Hub, pinned by its commit, or a folder, by its hash."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

#: The variable that says where a model's folder is now, if it is not where it was.
ELSEWHERE = "NGSTORE_ENCODER_FOLDER"

#: Weights, settings and vocabularies. Code, pickles and the weights for other libraries are never fetched.
_WANTED = ["*.json", "*.txt", "*.model", "*.safetensors"]
_UNWANTED = ["onnx/*", "openvino/*", "*/onnx/*"]


def pinned(model: str, revision: str | None) -> dict[str, str]:
    """The options that name just this model. It is downloaded unless this machine has it."""
    if Path(model).expanduser().is_dir():
        folder = Path(model).expanduser().resolve()
        return {"model": str(folder), "revision": _checked_hash(folder, revision)}
    if model.startswith((".", "/", "~")):
        raise ValueError(f"there is no folder {model}")
    with suppress(OSError):
        return {"revision": _from_hub(model, revision, download=False).name}
    try:
        return {"revision": _from_hub(model, revision, download=True).name}
    except Exception as error:  # the client has a class for each way in which a network can fail
        raise ValueError(
            f"{model} could not be downloaded ({type(error).__name__}). Check its name. With no network, run "
            f"`hf download {model} --local-dir FOLDER` elsewhere, copy the folder here, and give model=FOLDER"
        ) from error


def folder_of(model: str, revision: str | None) -> Path:
    """Never downloads, since the name may come from someone else's store."""
    if Path(model).is_absolute():
        folder = Path(model if Path(model).is_dir() else os.environ.get(ELSEWHERE) or model)
        if not folder.is_dir():
            raise ValueError(f"there is no folder {folder}: set {ELSEWHERE} to where a copy of the model is")
        _checked_hash(folder, revision)
        return folder
    try:
        return _from_hub(model, revision, download=False)
    except OSError:
        options = f"model={model}" + (f",revision={revision}" if revision else "")
        raise ValueError(
            f"{model} is not on this machine, and only a command that names it downloads it: "
            f"ngstore plugins check sentence-transformers:{options}"
        ) from None


def _from_hub(model: str, revision: str | None, *, download: bool) -> Path:
    """The folder's name is the commit."""
    from huggingface_hub import snapshot_download

    found = snapshot_download(
        model,
        revision=revision,
        allow_patterns=_WANTED,
        ignore_patterns=_UNWANTED,
        local_files_only=not download,
    )
    if not any(Path(found).rglob("*.safetensors")):
        raise FileNotFoundError(f"{model} has no safetensors weights")
    return Path(found)


def _checked_hash(folder: Path, expected: str | None) -> str:
    total = hashlib.sha256()
    for file in sorted(file for pattern in _WANTED for file in folder.rglob(pattern) if file.is_file()):
        name = file.relative_to(folder)
        if not any(part.startswith(".") for part in name.parts):
            with file.open("rb") as contents:
                total.update(name.as_posix().encode() + hashlib.file_digest(contents, "sha256").digest())
    found = total.hexdigest()[:16]
    if expected not in (None, found):
        raise ValueError(f"the files in {folder} have changed: restore them, or remove and add the model")
    return found
