"""The configuration files of JupyterLite and Pyodide."""

import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, BadZipFile

from autograder.storage import write_whole
from course.site import contents, packages
from course.site.runtime import EVERY_KERNEL, ON_DEMAND, Runtime, cache_folder

KERNEL_PLUGIN = "@jupyterlite/pyodide-kernel-extension:kernel"
LOCK = "pyodide/pyodide-lock.json"
COURSE = "looplab"
# The kernel would download these, so each gets an empty package that counts as loaded.
PLACEHOLDERS = ("micropip", "piplite", "ipykernel", "comm", "pyodide-kernel", "jedi", "ipython")

_DESKTOP = Path(__file__).parents[1] / "workspace" / "jupyterlab" / "overrides.json"


def python_packages(runtime: Runtime, plots: Mapping[str, bytes]) -> dict[str, bytes]:
    """The packages, each named by its hash, and Pyodide's list of them."""
    zips = {name: runtime.package(name) for name in (EVERY_KERNEL, *ON_DEMAND)}
    zips[COURSE] = packages.zipped({**_course_package(runtime), **plots})
    zips |= dict.fromkeys(PLACEHOLDERS, packages.zipped({}))
    files, listed = {}, {}
    for name, content in zips.items():
        file_name = (
            f"{'empty' if name in PLACEHOLDERS else name}-{packages.sha256(content)[:12]}.zip"
        )
        files[f"pyodide/{file_name}"] = content
        imports = runtime.imports[name] if name in ON_DEMAND else []
        listed[name] = lock_entry(name, file_name, content, imports)
    listed["anthropic"]["depends"] = ["opentelemetry"]  # which it imports as it loads
    return {**files, LOCK: lock(runtime, listed)}


def _course_package(runtime: Runtime) -> dict[str, bytes]:
    """Compiling takes seconds, so the result is cached for as long as the code stays the same."""
    version = packages.sha256(packages.zipped(packages.own_files(), ZIP_STORED))[:16]
    cached = cache_folder() / "packages" / f"{runtime.folder.name}-{version}.zip"
    with suppress(OSError, BadZipFile, zlib.error):
        return packages.unzipped(cached)
    write_whole(cached, packages.own_package(runtime.pyodide))
    return packages.unzipped(cached)


def lock_entry(name: str, file_name: str, content: bytes, imports: Sequence[str]) -> dict[str, Any]:
    return {
        "name": name,
        "version": "0",
        "file_name": file_name,
        "imports": imports,
        "depends": [],
        "install_dir": "site",
        "package_type": "package",
        "sha256": packages.sha256(content),
    }


def lock(runtime: Runtime, listed: Mapping[str, Any]) -> bytes:
    info = json.loads((runtime.pyodide / "pyodide-lock.json").read_bytes())["info"]
    return json.dumps({"info": info, "packages": listed}).encode()


def page_settings(stock: bytes, for_extension: Mapping[str, Any]) -> bytes:
    """JupyterLite's `jupyter-lite.json`. It names a browser's storage after the site's path."""
    settings = json.loads(stock)
    data = settings["jupyter-config-data"]
    extension = {"name": "looplab", "load": "entry.js", "extension": "./extension"}
    data["federated_extensions"].append(extension)
    data["litePluginSettings"][KERNEL_PLUGIN] = _kernel()
    data |= {
        "appName": "Loop Lab",
        "contentsAllJsonFile": contents.LISTING,
        "defaultKernelName": "python3",
        "settingsOverrides": _overrides(),
        "looplab": for_extension,
    }
    return json.dumps(settings, indent=1).encode()


def _kernel() -> dict[str, Any]:
    installed = f"/{packages.SITE_PACKAGES}"
    return {
        "pyodideUrl": "./pyodide/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            "lockFileURL": LOCK,
            "packages": [EVERY_KERNEL, COURSE, *PLACEHOLDERS],
            "env": {
                "PYTHONPATH": ":".join(f"{installed}/{x}.zip" for x in (EVERY_KERNEL, *ON_DEMAND)),
                "PYTHONSTARTUP": f"{installed}/course/site/kernel/startup.py",
            },
        },
    }


def _overrides() -> dict[str, Any]:
    overrides: dict[str, Any] = json.loads(_DESKTOP.read_bytes())
    # Stops JupyterLab from asking about a changed file, which `extension/saving.js` handles.
    overrides["@jupyterlab/docmanager-extension:plugin"]["lastModifiedCheckMargin"] = 10**15
    # Each kernel is a whole Python, so closing a lab should free its memory.
    overrides["@jupyterlab/notebook-extension:tracker"]["kernelShutdown"] = True
    overrides["@jupyterlab/filebrowser-extension:browser"] = {"showLastModifiedColumn": False}
    return overrides
