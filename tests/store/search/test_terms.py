import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskwarden.store.search.causes import LONGEST, cause
from taskwarden.store.search.terms import fold, pieces, stem, terms
from taskwarden.text.telling import telling_line


def test_chinese_is_cut_into_characters_and_pairs():
    assert set(terms("用户认证")) == {"用", "户", "认", "证", "用户", "户认", "认证"}


def test_scripts_part_without_a_space():
    assert {"修复", "login", "接口"} <= set(terms("修复login接口"))


def test_full_width_forms_and_case_do_not_matter():
    assert terms("ＦＩＸ　ＬＯＧＩＮ　４０１") == terms("fix login 401")


@pytest.mark.parametrize("name", ["parseHTTPHeader", "parse_http_header", "parse-http.header"])
def test_identifiers_are_taken_apart(name):
    assert set(terms("parse HTTP header")) <= set(terms(name))


@pytest.mark.parametrize(
    "forms",
    [
        "migrate migrating migrated migration migrations",
        "retry retries retried retrying",
        "log logs logging logged",
        "deploy deployment deployed",
        "cache caches caching",
    ],
)
def test_forms_of_a_word_meet(forms):
    assert len({stem(word) for word in forms.split()}) == 1


@given(st.text())
def test_terms_are_safe_to_quote_and_to_join(text):
    for term in [*terms(text), *pieces(text)]:
        assert term
        assert not set(term) & set(" \"'_%*\0")


@given(st.text("aB3 _-/用户Ａ\n"), st.data())
def test_any_part_of_a_text_has_its_pieces_inside_the_texts(text, data):
    part = text[data.draw(st.slices(len(text)).filter(lambda s: s.step in (None, 1)))]
    assert fold(part) in fold(text)
    assert all(piece in " ".join(pieces(text)) for piece in pieces(part))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Connection refused: 10.0.0.7:5432 after 30s", "Connection refused: 10.1.20.8:6543 after 4.5s"),
        ("No such file: /tmp/a1/data.csv", "No such file: ~/work/报告.txt"),
        ("cannot open src/app/main.py", "cannot open setup.py"),
        (r"cannot open C:\Users\a\x.db", "cannot open ./y.db"),
        ("job 550e8400-e29b-41d4-a716-446655440000 lost", "job 9f8e7d6c lost"),
        ("bad commit 1234567", "bad commit deadbeef"),
        ("request req_011CWx9 was rejected", "request req_7Zk2abc was rejected"),
        ("GET https://a.example/x?id=1 failed", "GET http://b.example/y failed"),
        ("第3次连接数据库失败，耗时120ms", "第12次连接数据库失败，耗时8ms"),
        ("找不到文件/data/a.csv", "找不到文件/srv/x/b.json"),
        ("expired at 2026-01-02T03:04:05Z", "expired at 2026-11-12"),
        ("HTTP 429 after 3s", "HTTP 429 after 40s"),
        ("status 4.50 after 450 rows", "status 7 after 451 rows"),
        ("took 404 ms", "took 500 ms"),
    ],
)
def test_the_same_trouble_has_one_cause(one, other):
    assert cause(one) == cause(other)


def test_different_troubles_stay_apart():
    texts = [
        "disk full on /a",
        "permission denied on /a",
        "KeyError: 1",
        "ValueError: 1",
        "连接失败",
        "认证失败",
        "",
        *(
            form.format(status)
            for status in (401, 429, 500)
            for form in ("HTTP {}", "接口返回{}", "API Error: {} x")
        ),
        *(
            form.format(code)
            for code in (2, 127)
            for form in ("Exit code {}", "退出码 {}", "curl: ({}) failed")
        ),
        *(f"{test}: assert 1 == 2" for test in ("test_v1_total", "test_v2_total", "TestTax")),
        "503 Service Unavailable",
        "504 Service Unavailable",
    ]
    assert len({cause(text) for text in texts}) == len(texts)


@given(st.text() | st.text("a1/.:-_ \n~\\"))
def test_any_text_has_a_short_cause(text):
    found = cause(telling_line(text))
    assert 0 < len(found) <= LONGEST
    assert not set(found) & set("\n\x1b")
