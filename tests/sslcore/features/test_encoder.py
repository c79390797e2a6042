import numpy as np
import pytest

from sslcore.features.encoder import (
    DEFAULT_ENCODERS,
    choose_encoder,
    class_prompt,
    embed,
)
from sslcore.features.pretrained import EncoderUnavailable


@pytest.mark.parametrize(
    ("text", "encoder"),
    [
        ("How do I find out where my card is?", "english"),
        ("Oil prices fell on Monday as supply rose", "english"),
        ("Meine Karte ist noch nicht angekommen, was soll ich tun?", "multilingual"),
        ("No me ha llegado la tarjeta a casa", "multilingual"),
        (
            "Ik heb mijn kaart nog niet ontvangen, waar is die gebleven na al die tijd?",
            "multilingual",
        ),
        ("我的卡还没有到", "multilingual"),
    ],
)
def test_the_language_picks_the_encoder(text, encoder):
    assert choose_encoder([text] * 3) == DEFAULT_ENCODERS[encoder]


def test_class_names_are_read_as_words():
    assert class_prompt("card_arrival", "") == "card arrival"
    assert class_prompt("LostCard", " It is gone. ") == "Lost Card: It is gone."


@pytest.mark.long
def test_a_folder_with_a_model_gives_unit_rows(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "card", "lost"]
    BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path)
    vectors = embed(["lost card", "", "card " * 5000, "lost card"], str(tmp_path))
    assert (vectors.shape, vectors.dtype) == ((4, 8), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(vectors[0], vectors[3], atol=1e-5)
    assert embed([], str(tmp_path)).shape == (0, 8)


@pytest.mark.long
def test_a_model_that_cannot_be_had_gives_the_reason(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no network")

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", offline)
    with pytest.raises(EncoderUnavailable, match=r"example/absent is not on this .*no network"):
        embed(["text"], "example/absent")
