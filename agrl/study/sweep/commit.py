"""The commit of the code that is running. Where that is in doubt, there is none."""

import base64
import hashlib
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
    return any(
        binary.stat().st_mtime < source.stat().st_mtime
        for source in root.glob("grammar/_core/*.pyx")
        for binary in source.parent.glob(f"{source.stem}.*")
        if binary.suffix in (".so", ".pyd")
    )


def _of_installation(root: Path) -> str:
    """An installer that builds the wheel from a git URL records the commit (PEP 610)."""
    for distribution in metadata.distributions(name="action-grammar", path=[str(root)]):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin and all(map(_is_unchanged, distribution.files or ())):
            return str(origin["vcs_info"]["commit_id"])
    return ""


def _is_unchanged(file: metadata.PackagePath) -> bool:
    if file.hash is None or file.parts[0] not in _SOURCES:
        return True
    try:
        digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
    except OSError:
        return False
    return base64.urlsafe_b64encode(digest).decode().rstrip("=") == file.hash.value
