import pytest

from tests.data.instruments import CUBE, LABELS


@pytest.fixture
def save(tmp_path):
    def write(content, name="rows.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def files(tmp_path):
    """A file for each recording. `write` takes its path and its steps, and may return its text."""

    def write_all(suffix, write):
        paths = [tmp_path / f"{label}_{number}.{suffix}" for number, label in enumerate(LABELS)]
        for path, recording in zip(paths, CUBE, strict=True):
            if (text := write(path, recording.T)) is not None:
                path.write_bytes(text.encode("cp1252"))
        return paths

    return write_all
