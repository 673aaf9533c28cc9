"""The commit of the code that is running. Where that is in doubt, there is none."""

import json
import subprocess
from importlib import metadata
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[3]
_SOURCES = ("agrl", "grammar", "setup.py")


def current_commit(root: Path = _ROOT) -> str:
    """`root` holds the packages: a checkout, or the site-packages of an installed wheel."""
    return _of_checkout(root) if (root / ".git").exists() else _of_installation(root)


def _of_checkout(root: Path) -> str:
    try:
        changes = _git(root, "status", "--porcelain", "--untracked-files=all", "--", *_SOURCES)
        head = _git(root, "rev-parse", "HEAD")
    except (OSError, subprocess.CalledProcessError):
        return ""
    return "" if changes or _has_stale_binary(root) else head


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def _has_stale_binary(root: Path) -> bool:
    shared = [*root.glob("grammar/_core/*.pxd"), *root.glob("setup.py")]
    return any(
        binary.stat().st_mtime < max(path.stat().st_mtime for path in (source, *shared))
        for source in root.glob("grammar/_core/*.pyx")
        for binary in source.parent.glob(f"{source.stem}.*")
        if binary.suffix in (".so", ".pyd")
    )


def _of_installation(root: Path) -> str:
    """An installer that builds the wheel from a git URL records the commit (PEP 610)."""
    for distribution in metadata.distributions(name="action-grammar", path=[str(root)]):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            return str(origin["vcs_info"]["commit_id"])
    return ""
