import json

import pytest

from ontosim.formats.services.catalogue import read_catalogue


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write_file


@pytest.fixture
def read_operations(write_file):
    """Read from a file with no suffix, so that the format is detected from the content."""
    return lambda content: read_catalogue(write_file("file", content)).services[0].operations
