import json

import pytest

from config.faults import Fault
from config.settings import SoundsSettings
from models.backends import open_sound_classifier
from models.roles import SoundLabel
from tests.models.servers import TONE, Omnius

LIKELY = [SoundLabel("Dog", 0.7), SoundLabel("Bark", 0.4)]


@pytest.fixture
async def served():
    async with Omnius() as server, open_sound_classifier(server.settings(SoundsSettings)) as classifier:
        yield server, classifier


async def test_likely_labels_come_best_first_and_the_audio_is_not_kept(served):
    server, classifier = served
    assert await classifier.classify(TONE) == LIKELY
    assert not server.work[0].exists()


async def test_an_older_omnius_is_asked_through_its_tool(served):
    server, classifier = served
    server.answers["POST /v1/audio/classify"] = (404, {})
    printed = json.dumps({"success": True, **server.classified["result"]["data"]})
    server.classified = {"success": True, "output": f"Audio classification: {printed}\nDone."}
    assert await classifier.classify(TONE) == LIKELY


async def test_placeholder_labels_are_never_kept(served):
    server, classifier = served
    server.classified["result"]["data"]["backend"] = "Mock semantic scaffold"
    assert await classifier.classify(TONE) == []


async def test_a_failure_under_status_200_is_a_fault(served):
    server, classifier = served
    server.classified = {"result": {"success": False, "error": "no such file"}}
    with pytest.raises(Fault, match="could not classify"):
        await classifier.classify(TONE)


async def test_builtin_runs_an_untrained_model_of_the_real_architecture(tmp_path):
    from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification

    names = dict(enumerate("abcdefgh"))
    config = ASTConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16, id2label=names
    )
    ASTForAudioClassification(config).save_pretrained(tmp_path)
    ASTFeatureExtractor().save_pretrained(tmp_path)
    async with open_sound_classifier(SoundsSettings(backend="builtin", model=str(tmp_path))) as classifier:
        labels = await classifier.classify(TONE[:100])
    assert len(labels) == 5 and {label.label for label in labels} < set(names.values())
    assert labels == sorted(labels, key=lambda label: -label.confidence)
