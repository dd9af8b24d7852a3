"""Output folders: one command writes a folder at a time, and a file that the user edited is never lost."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from bnc_hw.errors import BncWarning, InputError
from bnc_hw.files import write_files

CHECKSUMS_FILE = ".bnc-hw-checksums"  # of the files as we wrote them
LOCK_FILE = ".bnc-hw-lock"
MAX_WAIT_SECONDS = 10  # enough for another command to write its files, but not to search
_claimed: ContextVar[tuple[Path, ...]] = ContextVar("claimed", default=())


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Make the folder, check that it takes files, and keep other commands from writing it meanwhile.

    Call it before long work. Folders that it made go again if they stay empty.
    """
    if folder.resolve() in _claimed.get():
        yield
        return
    with ExitStack() as cleanup:
        try:
            for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
                cleanup.callback(_if_possible, missing.rmdir)
            folder.mkdir(parents=True, exist_ok=True)
            cleanup.enter_context(FileLock(folder / LOCK_FILE, timeout=MAX_WAIT_SECONDS))
        except Timeout:
            raise InputError(
                f"another command is writing {folder}: wait for it, or name another folder"
            ) from None
        except OSError as error:
            raise InputError(f"cannot write {folder}: {error.strerror}") from error
        cleanup.callback(_if_possible, (folder / LOCK_FILE).unlink)  # on Windows, the release does that
        cleanup.callback(_claimed.reset, _claimed.set((*_claimed.get(), folder.resolve())))
        yield


def _if_possible(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()


def write_generated(
    folder: Path, files: Mapping[str, str | bytes], *, editable: str | None = None, merged: str | None = None
) -> None:
    """Write files, by their paths within the folder. One that the user edited is kept as NAME.edited.

    The file `editable` is one that we ask the user to edit, so their version stays in its place.
    The file `merged` was made from what the folder has, and needs no copy.
    """
    contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    with claim(folder):
        written = _read_checksums(folder)
        copies, notes = {}, []
        for name, content in list(contents.items()):
            found = (folder / name).read_bytes() if (folder / name).is_file() else content
            if found == content or _checksum(found) == written.get(name) or name == merged:
                continue
            if name == editable:
                del contents[name]
                notes.append(f"{folder / name} was edited, and stays as it is")
            else:
                copy = _place_for_copy(folder / name, found)
                copies[copy] = found
                edited = "was" if name in written else "may have been"  # the first release kept no checksums
                notes.append(f"{folder / name} {edited} edited: that version is now {copy.name}")
        written |= {name: _checksum(content) for name, content in contents.items()}
        new = {folder / name: content for name, content in contents.items()}
        write_files({**copies, **new, folder / CHECKSUMS_FILE: _listing(written)})
    for note in notes:
        warnings.warn(note, BncWarning, stacklevel=3)


@contextmanager
def carrying_edits(source: Path, folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Around writing a folder that continues `source`: edits to these files go along, and stay edits."""
    recorded = _read_checksums(source)
    found = {name: (source / name).read_bytes() for name in names if (source / name).is_file()}
    yield
    written = _read_checksums(folder)
    edits = {
        name: content
        for name, content in found.items()
        if _checksum(content) != recorded.get(name)
        and _checksum((folder / name).read_bytes()) == written.get(name)  # or else it has edits of its own
    }
    written |= {name: recorded.get(name, "") for name in edits}
    carried = {folder / name: content for name, content in edits.items()}
    write_files({**carried, folder / CHECKSUMS_FILE: _listing(written)})


def _listing(checksums: Mapping[str, str]) -> str:
    return "".join(f"{checksum}  {name}\n" for name, checksum in sorted(checksums.items()) if checksum)


def _checksum(content: bytes) -> str:
    # Git and editors on Windows change line ends, which is no edit.
    return hashlib.sha256(content if b"\0" in content else content.replace(b"\r\n", b"\n")).hexdigest()


def _read_checksums(folder: Path) -> dict[str, str]:
    path = folder / CHECKSUMS_FILE
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []
    return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines) if name}


def _place_for_copy(path: Path, content: bytes) -> Path:
    """A name that no tool's `*.v` matches, and that holds no other version."""
    names = (f"{path.name}.edited{f'-{number}' if number > 1 else ''}" for number in count(1))
    return next(
        copy for copy in map(path.with_name, names) if not copy.exists() or copy.read_bytes() == content
    )
