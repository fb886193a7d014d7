"""Python packages for the browser, as bytecode. Compiling them there would make each start slow."""

import hashlib
import io
import re
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from course.site import tools

Files = Mapping[str, bytes]

STANDARD_LIBRARY = f"lib/python{tools.PYTHON.replace('.', '')}.zip"
SITE_PACKAGES = f"lib/python{tools.PYTHON}/site-packages"
_CACHE_TAG = f"cpython-{tools.PYTHON.replace('.', '')}"

_NEVER_LOADED = re.compile(
    r"\.(pyd|pyi|c|md)$|/RECORD$|/sboms/|/tests?/|^IPython/(testing/plugin|sphinxext)/"
    r"|^pygments/lexers/(?!(__init__|_mapping|python|special|diff)\.py)"
    r"|^openai/(resources|types)/(admin|beta|live|realtime)/"  # APIs that the mock does not have
)
_READS_ITS_SOURCE = re.compile(r"anyio/(\w+/)?__init__\.py")  # for its lazy imports
_ROOT = Path(__file__).parents[2]
# What a notebook may import. Solutions and the code that builds and grades are left out.
_OWN = (
    *("mock_llm/**/*.py", "autograder/*", "autograder/checking/*", "autograder/notebook/*"),
    "autograder/agent/*",
    *("autograder/authoring/__init__.py", "autograder/authoring/standard_cells.py"),
    *("course/*.py", "course/views/**/*", "course/worlds/**/*", "course/workspace/*"),
    "course/projects/*",
    *("course/site/__init__.py", "course/site/kernel/*"),
)


def unzipped(archive: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist() if not name.endswith("/")}


def zipped(files: Files, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    """The same files always give the same bytes, so a browser can reuse its cached copy."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def standard_library(pyodide: Path) -> bytes:
    files = unzipped(pyodide / "python_stdlib.zip")
    return zipped(_without_sources(files, STANDARD_LIBRARY, pyodide))


def libraries(name: str, wheels: Iterable[Path], pyodide: Path) -> tuple[bytes, list[str]]:
    """One package of these wheels, and the names that can be imported from it.

    Python imports from the zip inside it, which saves unpacking thousands of files. Native code
    cannot be loaded from there, so packages that have any go beside it.
    """
    files = {
        path: content
        for wheel in wheels
        for path, content in unzipped(wheel).items()
        if not _NEVER_LOADED.search(path) and not _top(path).endswith(".data")
    }
    native = {_top(path) for path in files if path.endswith(".so")}
    compiled = _without_sources(files, f"{SITE_PACKAGES}/{name}.zip", pyodide)
    beside = {path: content for path, content in compiled.items() if _top(path) in native}
    inside = {path: content for path, content in compiled.items() if path not in beside}
    # Python finds a package without an __init__.py, such as opentelemetry, by its folder.
    inside |= {f"{folder}/": b"" for path in inside for folder in PurePosixPath(path).parents[:-1]}
    importable = {_top(path).removesuffix(".py") for path in files if path.endswith(".py")}
    package = zipped({f"{name}.zip": zipped(inside, zipfile.ZIP_STORED), **beside})
    return package, sorted(importable)


def own_files() -> dict[str, bytes]:
    found = (path for pattern in _OWN for path in _ROOT.glob(pattern))
    kept = (path for path in found if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(_ROOT).as_posix(): path.read_bytes() for path in kept}


def own_package(pyodide: Path) -> bytes:
    """The course keeps its sources, since lessons show them and learners read them."""
    files = own_files()
    for name, code in _bytecode(files, SITE_PACKAGES, pyodide).items():
        path = PurePosixPath(name)
        files[f"{path.parent}/__pycache__/{path.stem}.{_CACHE_TAG}.pyc"] = code
    return zipped(files)


def _without_sources(files: Files, place: str, pyodide: Path) -> dict[str, bytes]:
    compiled = _bytecode(files, place, pyodide)
    kept = (name for name in files if name not in compiled or _READS_ITS_SOURCE.match(name))
    others = {name: files[name] for name in kept}
    return others | {f"{name}c": code for name, code in compiled.items()}


def _bytecode(files: Files, place: str, pyodide: Path) -> dict[str, bytes]:
    sources = {f"{place}/{name}": text for name, text in files.items() if name.endswith(".py")}
    with tempfile.TemporaryDirectory(prefix="looplab-") as scratch:
        job = Path(scratch)
        (job / "source.zip").write_bytes(zipped(sources, zipfile.ZIP_STORED))
        command = (tools.node(), Path(__file__).with_name("compile.mjs"), pyodide, job)
        tools.run("Pyodide could not compile for the browser", *command, folder=job)
        compiled = unzipped(job / "bytecode.zip")
    return {name.removeprefix(f"{place}/"): code for name, code in compiled.items()}


def _top(path: str) -> str:
    return path.partition("/")[0]
