import pytest

from eegraph_tune import formats
from eegraph_tune.errors import InputError


@pytest.fixture
def load(tmp_path):
    """Load these bytes or this text, under a name that says nothing true about the format."""

    def load(content, name="graph.bin", **options):
        path = tmp_path / name
        path.unlink(missing_ok=True)  # an earlier graph may still map the old file
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return formats.load(path, formats.ReadOptions(**options))

    return load


@pytest.fixture
def refusal(load):
    """The message with which this content is refused."""

    def refusal(content, name="graph.bin", **options):
        with pytest.raises(InputError) as caught:
            load(content, name, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
