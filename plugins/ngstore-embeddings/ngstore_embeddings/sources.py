"""Finding a model's files. A Hugging Face Hub model is pinned by its commit, and a folder by its hash."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

#: This environment variable gives the new location of a model's folder that has moved.
ELSEWHERE = "NGSTORE_ENCODER_FOLDER"

#: Only weights, settings and vocabularies are fetched, and never code, pickles or other libraries' weights.
_WANTED = ["*.json", "*.txt", "*.model", "*.safetensors"]
_UNWANTED = ["onnx/*", "openvino/*", "*/onnx/*"]


def pinned(model: str, revision: str | None) -> dict[str, str]:
    """Return the options that identify exactly this model, and download it if this machine lacks it."""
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
    """Return the local folder that holds a model.

    This never downloads, because the model's name may come from someone else's store.
    """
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
    """Return a Hub model's snapshot folder, which is named after its commit."""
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
    """Hash the model's files in a folder, and raise an error if a different hash was expected."""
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
