import pytest

from iest_plugin.predictors.labelling import label_file, options
from tests.fake_predictor import load_fake_predictor


@pytest.fixture
def label_content(tmp_path, monkeypatch):
    """Labels `content` with a fake predictor in an empty working directory; returns the summary."""
    monkeypatch.setattr(options, "load", load_fake_predictor)
    monkeypatch.chdir(tmp_path)

    def label_content(content, output=None, name="in.csv", **arguments):
        if isinstance(content, str):
            content = content.encode(errors="surrogatepass")
        (tmp_path / name).write_bytes(content)
        return label_file(name, output, **arguments)

    return label_content
