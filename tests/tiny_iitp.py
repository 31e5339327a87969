"""Settings that shrink the IITP configs onto the fixtures."""

from tests.paths import FIXTURES, ROOT
from tests.tiny import EMBEDDER

TINY_LEXICONS = ROOT / "tests" / "tiny_lexicons"
TRAIN_FILES = str(FIXTURES / "emoint" / "*.train.txt")
TEST_FILES = str(FIXTURES / "emoint" / "*.test.txt")


def get_tiny_iitp_overrides(vectors):
    return {
        "train_data_path": TRAIN_FILES,
        "validation_data_path": TEST_FILES,
        f"{EMBEDDER}.source": str(vectors),
        "model.seq2seq_encoder.hidden_size": 4,
        "model.feedforward.hidden_dims": [4, 3],
        "model.svr.swarm.particles": 3,
        "model.svr.swarm.steps": 1,
        "trainer.num_epochs": 1,
    }
