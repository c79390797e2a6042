import pytest

from labeling.errors import BadInput, UnclearEncoding

GERMAN = "Die Glühbirne für 5 € ist zu groß"
LEGACY = [
    ("cp1252", "Très déçu: où est la lampe achetée à Noël"),
    ("cp1252", "A lâmpada não veio com informações"),
    ("cp1252", "perché è così"),
    ("cp1252", "£5 at 25°C"),
    ("cp1250", "Żarówka nie działa: proszę o zwrot pieniędzy"),
    ("cp1250", "Žárovka nesvítí a přišla pozdě"),
    ("cp1250", "Az izzó erős és túl fűt"),
    ("cp1251", "Лампа не работает"),
    ("koi8_r", "Лампа не работает"),
    ("cp1253", "λάμπα δεν ανάβει"),
    ("cp1254", "Lamba değişmedi ve gelmiş"),
    ("cp1255", "המנורה לא עובדת"),
    ("cp1256", "المصباح لا يعمل"),
    ("cp1257", "Lempa neveikia: grąžinkite pinigų"),
    ("cp932", "ランプが届きません。返金してください"),
    ("gb18030", "我的台灯还没有到。请退款给我"),
    ("big5", "我的檯燈還沒有到"),
    ("cp949", "램프가 도착하지 않았습니다"),
    ("mac_roman", "Die Glühbirne für März"),
    ("cp850", "Die Glühbirne für März"),
]


@pytest.mark.parametrize(("encoding", "text"), LEGACY)
def test_a_legacy_encoding_is_read_right_or_asked_for_but_never_misread(read, encoding, text):
    content = f"id,text\n1,{text}\n".encode(encoding)
    try:
        assert read(content)[0]["text"] == text
    except UnclearEncoding as refusal:
        assert "State the encoding" in str(refusal)
    assert read(content, encoding=encoding)[0]["text"] == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Très déçu: où est la lampe achetée à Noël"),
        ("cp1252", "A lâmpada não veio com informações"),
        ("cp1252", "¿Dónde está mi lámpara? La pedí en otoño"),
        ("cp1252", "La lampada è arrivata rotta e non funziona più"),
        ("cp1252", "I\u2019m still waiting for the £20 that you owe me"),
        ("cp1251", "Лампа не работает уже вторую неделю и я прошу вернуть деньги за заказ"),
        ("cp1253", "λάμπα δεν ανάβει και θέλω πίσω χρήματα της παραγγελίας"),
        ("cp932", "ランプが届きません。返金してください"),
        ("gb18030", "我的台灯还没有到。请退款给我"),
    ],
)
def test_ordinary_text_as_excel_saves_it_needs_no_option(read, encoding, text):
    assert read(f"id;text\r\n1;{text}\r\n".encode(encoding)) == [{"id": "1", "text": text}]


def test_the_question_shows_what_each_answer_would_mean(read):
    with pytest.raises(UnclearEncoding, match="'değişmedi' in cp1254, or 'deðiþmedi' in cp1252"):
        read("text\nLamba değişmedi ve gelmiş\n".encode("cp1254"))


@pytest.mark.parametrize("text", ["Ã¼ Ã¤", "\x1b[0m\x01\x02 é", "coding: latin-1 é", "\ufffd"])
def test_utf8_is_never_taken_for_anything_else(read, text):
    assert read(f"id,text\n1,{text}\n")[0]["text"] == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-32"])
def test_an_unmistakable_encoding_needs_no_option_however_late_it_shows(read, encoding):
    texts = ["plain"] * 5000 + [GERMAN]
    assert [row["text"] for row in read("\n".join(["text", *texts]).encode(encoding))] == texts


def test_a_long_line_of_utf8_is_utf8_wherever_the_sample_cuts_it(read):
    assert read("text\n" + "灯" * 2000) == [{"text": "灯" * 2000}]


def test_a_byte_order_mark_outranks_the_stated_encoding(read):
    assert read(f"\ufefftext\n{GERMAN}", encoding="cp1251") == [{"text": GERMAN}]


def test_bytes_in_another_encoding_are_refused_with_their_line(read):
    with pytest.raises(UnclearEncoding, match=r"Line 42: .* broken character"):
        read(("id,text\n" + "1,café\n" * 40).encode() + "2,café\n".encode("cp1252"))


@pytest.mark.parametrize("name", ["klingon", "zlib", "idna", "utf-16", "a\0"])
def test_an_encoding_that_cannot_read_the_file_is_refused(read, name):
    with pytest.raises(BadInput, match="encoding"):
        read("text\nDim\n", encoding=name)
