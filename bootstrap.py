"""Install Loop Lab into `.venv` beside this file, then open the course or run the tests.

python bootstrap.py start [DIR]     open the course (any other `looplab` command works too)
python bootstrap.py frameworks      add the libraries that some labs use
python bootstrap.py test [ARGS]     run the tests; ARGS go to pytest
"""

import ast
import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
UNCOMPILED = ENVIRONMENT / "uncompiled"
EXTRAS = {"test": "[frameworks,test]", "frameworks": "[frameworks]"}
PACKAGES = ("autograder", "course", "mock_llm")
OLDEST_PYTHON = (3, 11)
FAILED = """The installation failed, with Python {python}.
- If the messages above are about the network, check your connection and run this again.
- If they say that a package has no wheels or no matching distribution, it has not been built for
  this Python. Delete {folder} and run this again with another Python.
  Python 3.12 to 3.15 (64-bit) have everything on Linux, macOS and Windows."""
NO_PIP = """This Python has no pip, which is needed to install the course. On Debian and Ubuntu, run
`sudo apt install python3-venv`, and then run this again."""
# uv reads none of pip's settings. Here is uv's variable for each, and the separator of its list.
UV_VARIABLES = {
    "index-url": ("UV_INDEX_URL", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "proxy": ("ALL_PROXY", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "client-cert": ("SSL_CLIENT_CERT", " "),
}


def install(extras: str, libraries: Path) -> None:
    """Install what is missing. After the first time this is instant, and needs no network."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted + extras.encode()).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("[1/3] Preparing .venv. These three steps happen once.", flush=True)
    pip = find_pip()
    # A package that was half written when an installation stopped can look whole.
    unfinished = ENVIRONMENT / "unfinished"
    command = ["install", "--only-binary", ":all:", *["--force-reinstall"] * unfinished.exists()]
    unfinished.touch()
    packages = ["-e", f".{extras}", "pip"]  # pip is for `%pip install` in a notebook.
    if not install_with_uv_or_pip(pip, [*command, "-c", "constraints.txt"], packages):
        # A Python that is newer than this release has wheels only of newer versions.
        print("The tested versions could not be installed. Trying other versions.", flush=True)
        if not install_with_uv_or_pip(pip, command, packages):
            python = evaluate("sys.version.split()[0] + ' on ' + sysconfig.get_platform()")
            sys.exit(FAILED.format(python=python, folder=ENVIRONMENT))
    link_by_relative_path(libraries)
    unfinished.replace(UNCOMPILED)
    stamp.touch()


def evaluate(expression: str) -> str:
    """Ask the Python in `.venv`, which may not be the one that is running this file."""
    command = [str(PYTHON), "-I", "-c", f"import sys, sysconfig; print(ascii({expression}))"]
    return str(ast.literal_eval(subprocess.check_output(command, text=True)))


def prepare_environment() -> Path:
    """Make `.venv` if it is missing or unusable, and return the folder of its libraries."""
    where = "sysconfig.get_path('purelib')"
    # If its Python has been removed, this fails. If it was upgraded, the folder is another one.
    with suppress(OSError, subprocess.CalledProcessError):
        if (libraries := Path(evaluate(where))).is_dir():
            return libraries
    venv.create(ENVIRONMENT, clear=True, symlinks=os.name != "nt")
    return Path(evaluate(where))


def link_by_relative_path(libraries: Path) -> None:
    """Python 3.11 on Windows misreads a .pth file that names a folder such as C:/Users/Zoë."""
    for link in libraries.glob("*looplab.pth"):
        link.unlink()  # It may be a hard link into uv's cache.
        link.write_text(os.path.relpath(ROOT, libraries) + "\n", encoding="ascii")


def find_pip() -> list[str]:
    """Return the command of a pip that installs into `.venv`."""
    borrowed = [sys.executable, "-m", "pip", "--python", str(PYTHON)]
    own = [str(PYTHON), "-m", "pip"]
    for pip in (borrowed, own):
        if not subprocess.run([*pip, "--version"], capture_output=True).returncode:
            return pip
    # This is a few seconds slower. Debian's Python lacks it unless python3-venv is installed.
    if subprocess.run([PYTHON, "-m", "ensurepip"], stdout=subprocess.DEVNULL).returncode:
        sys.exit(NO_PIP)
    return own


def install_with_uv_or_pip(pip: list[str], command: list[str], packages: list[str]) -> bool:
    if install_with_uv(pip, command, packages):
        return True
    print("uv could not do it here. Trying pip, which takes a few minutes.", flush=True)
    return not subprocess.call([*pip, *command, *packages], cwd=ROOT)


def install_with_uv(pip: list[str], command: list[str], packages: list[str]) -> bool:
    print("[2/3] Getting uv, a fast installer.", flush=True)
    uv = shutil.which("uv")
    if not uv and subprocess.call([*pip, *command, "uv", "--disable-pip-version-check"], cwd=ROOT):
        return False
    print("[3/3] Installing JupyterLab and the course.", flush=True)
    settings = settings_of(pip)
    options = ["--python", str(PYTHON)]
    if settings.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on"):
        options.append("--no-index")
    program = [uv] if uv else [str(PYTHON), "-m", "uv"]
    command = [*program, "pip", *command, *options, *packages]
    return not subprocess.call(command, cwd=ROOT, env=for_uv(settings) | dict(os.environ))


def settings_of(pip: list[str]) -> dict[str, str]:
    """What `pip install` would go by, from its files and its variables."""
    listing = subprocess.check_output([*pip, "config", "list"], text=True)
    return {
        key: ast.literal_eval(value)
        for section in ("global", "install", ":env:")
        for key, value in re.findall(rf"^{section}\.([\w-]+)=(.*)$", listing, re.MULTILINE)
    }


def for_uv(settings: dict[str, str]) -> dict[str, str]:
    variables = {"UV_SYSTEM_CERTS": "true"}  # As pip does, for a network with its own authority.
    for key, (name, separator) in UV_VARIABLES.items():
        if value := settings.get(key):
            variables[name] = separator.join(value.split())
    if "UV_EXTRA_INDEX_URL" in variables:  # pip looks in all of them for the pinned version.
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    return variables


def compile_libraries(folder: Path, workers: int) -> None:
    """uv leaves this to each first import, but confined grading cannot save what it compiles."""
    first = folder / "openai"  # It is large, and every lab's first cell needs it.
    command = [str(PYTHON), "-m", "compileall", "-qq", "-j", str(workers), str(first), str(folder)]
    # It exits with 1 if a library ships a file that is not Python, and otherwise if interrupted.
    if subprocess.run(command, capture_output=True).returncode in (0, 1):
        UNCOMPILED.unlink(missing_ok=True)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Loop Lab needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if not arguments:
        sys.exit(__doc__)
    command, *rest = arguments
    libraries = prepare_environment()
    install(EXTRAS.get(command, ""), libraries)
    if UNCOMPILED.exists() and command == "start":
        # It takes longer than the installation, so one core does it while the course opens.
        threading.Thread(target=compile_libraries, args=[libraries, 1]).start()
    elif UNCOMPILED.exists():
        print("Compiling the libraries, once.", flush=True)
        compile_libraries(libraries, workers=0)
    if command == "frameworks":
        print("Installed. Restart the kernel of any open lab.")
        return 0
    if command == "test":
        # Tests start hundreds of processes, and some machines forbid them to save bytecode.
        subprocess.call([str(PYTHON), "-m", "compileall", "-qq", *PACKAGES], cwd=ROOT)
        # A file at a time, so that no costly fixture is made twice.
        pytest = [str(PYTHON), "-m", "pytest", "-n", "auto", "--dist", "loadfile"]
        return subprocess.call([*pytest, "--no-loadscope-reorder", *rest], cwd=ROOT)
    with subprocess.Popen([str(PYTHON), "-P", "-m", "course", *arguments]) as process:
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                continue  # the command got the same Ctrl+C, and decides what to do about it


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run this again to carry on.")
