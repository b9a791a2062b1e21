"""A model's folder: arrays, metadata and checksums, with no pickle in it."""

import hashlib
import io
import json
import re
import shutil
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ghost_platform.errors import ArtifactError
from ghost_platform.storage.files import staged
from ghost_platform.storage.formats import FORMAT_VERSION, upgrade

WEIGHTS, METADATA, CHECKSUMS, CARD = "rfcde_weights.npz", "metadata.json", "SHA256SUMS", "README.md"
LIBRARIES = ("ghost-platform", "numba", "numpy", "scikit-learn")
# File browsers leave these in any folder that they show.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}

Parts = Mapping[str, Mapping[str, np.ndarray]]


def save_artifact(
    folder: Path, kind: str, parts: Parts, metadata: Mapping[str, Any], card: str | None = None
) -> None:
    """Write a new folder, or replace the model in an old one. `parts` holds each component's arrays."""
    folder = folder.resolve()
    if folder.exists() and (others := _names(folder) - {WEIGHTS, METADATA, CHECKSUMS, CARD}):
        raise ArtifactError(
            f"{folder} holds other files ({min(others)}). Give the model a folder of its own."
        )
    if folder.exists() and _names(folder) and not (folder / CHECKSUMS).exists():
        raise ArtifactError(f"{folder} holds {min(_names(folder))} but no model. Choose a new folder.")

    weights = io.BytesIO()
    with zipfile.ZipFile(weights, "w", compresslevel=1) as archive:
        for part, arrays in parts.items():
            for name, array in arrays.items():
                # A forest's long arrays of wider numbers would take as long to deflate as to fit.
                archive.compression = zipfile.ZIP_DEFLATED if array.itemsize == 1 else zipfile.ZIP_STORED
                with archive.open(f"{part}.{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
    libraries = metadata.get("libraries") or {name: version(name) for name in LIBRARIES}
    described = {**metadata, "format_version": FORMAT_VERSION, "kind": kind, "libraries": libraries}
    files = {WEIGHTS: weights.getvalue(), METADATA: f"{json.dumps(described, indent=1)}\n".encode()}
    if card is not None:
        files[CARD] = card.encode()
    files[CHECKSUMS] = "".join(f"{_digest(name, data)}  {name}\n" for name, data in files.items()).encode()

    folder.parent.mkdir(parents=True, exist_ok=True)
    aside = _set_aside(folder)
    try:
        with staged(folder, folder.parent) as draft:
            draft.mkdir()
            for name, data in files.items():
                (draft / name).write_bytes(data)
            if folder.exists():
                shutil.rmtree(aside, ignore_errors=True)
                folder.rename(aside)
    finally:
        if aside.exists() and not folder.exists():
            aside.rename(folder)
    shutil.rmtree(aside, ignore_errors=True)


def stored_folder(folder: Path) -> Path:
    """`folder`, or where its model waits if the process that was replacing it was killed."""
    return aside if not folder.exists() and (aside := _set_aside(folder.resolve())).exists() else folder


def load_artifact(folder: Path, kind: str) -> tuple[Parts, dict[str, Any]]:
    """The parts and the metadata of a folder whose every file is listed and unaltered, in today's format."""
    files = _verified_files(stored_folder(folder))
    metadata = json.loads(files[METADATA])
    if metadata.get("kind") != kind:
        raise ArtifactError(f"{folder} does not hold a {kind} model of ghost-platform.")
    if metadata["format_version"] > FORMAT_VERSION:
        raise ArtifactError(
            f"{folder} has the newer format {metadata['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade ghost-platform."
        )
    parts: dict[str, dict[str, np.ndarray]] = {}
    with np.load(io.BytesIO(files[WEIGHTS]), allow_pickle=False) as arrays:
        for key, array in arrays.items():
            part, name = key.split(".", 1)
            parts.setdefault(part, {})[name] = array
    upgrade(parts, metadata)
    return parts, metadata


def _set_aside(folder: Path) -> Path:
    """A folder cannot be renamed over another, so the old model steps aside until the new one is in place."""
    return folder.with_name(f".{folder.name}.replaced")


def _verified_files(folder: Path) -> dict[str, bytes]:
    if not (folder / CHECKSUMS).is_file():
        raise ArtifactError(f"{folder} is not a whole model folder: {CHECKSUMS} is missing.")
    lines = (folder / CHECKSUMS).read_text("utf-8-sig", "replace")
    listed = {name: digest for digest, name in re.findall(r"^(\w{64}) [ *](.+)$", lines, re.MULTILINE)}
    present = _names(folder) - {CHECKSUMS}
    if missing := {WEIGHTS, METADATA, *listed} - present:
        raise ArtifactError(f"{folder / min(missing)} is missing.")
    if unlisted := present - set(listed):
        raise ArtifactError(f"{folder / min(unlisted)} is unlisted: {CHECKSUMS} has no checksum for it.")
    files = {name: (folder / name).read_bytes() for name in listed}
    for name, data in files.items():
        if _digest(name, data) != listed[name]:
            raise ArtifactError(f"{folder / name} has been altered: it does not match its checksum.")
    return files


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} - _LITTER


def _digest(name: str, data: bytes) -> str:
    # Git on Windows rewrites the line ends of text.
    return hashlib.sha256(data if name == WEIGHTS else data.replace(b"\r\n", b"\n")).hexdigest()
