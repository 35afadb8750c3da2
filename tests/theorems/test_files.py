"""Claim files as people save them."""

import pytest

import lemmata as lm
from lemmata.theorems import instance_text

TEXT = """\
[[claim]]
id = "descent"
title = "A step η ≤ 1 contracts"
given = ["eta <= 1"]
then = '''abs(x[k])
    <= abs(a)'''
[claim.for]
a = "real"
eta = "positive"
k = "natural"
[claim.let]
rate = "0.1"
[claim.sequence.x]
start = "a"
next = "x[t] - rate*eta*x[t]"
[[claim.example]]
a = "3/2"
eta = "1/10"
k = "3"
"""

SAME = {
    "bom": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "bom-and-crlf": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "no-final-newline": TEXT.rstrip(),
    "trailing-spaces": TEXT.replace("\n", "  \n"),
    "indented": TEXT.replace("\n", "\n\t"),
    "comments": "# [[claim]]\n" + TEXT.replace('"real"', '"real"  # any'),
    "one-hypothesis": TEXT.replace('["eta <= 1"]', '"eta <= 1"'),
    "bare-numbers": TEXT.replace('"0.1"', "0.1").replace('"3/2"', "1.5").replace('"1/10"', "0.1").replace('"3"', "3"),
    "single-brackets": TEXT.replace("[[claim]]", "[claim]"),
    "word-processor-signs": TEXT.replace("x[t] - ", "x[t]\xa0– ").replace("eta <= 1", "eta ≤ 1"),
}


@pytest.mark.parametrize("name", SAME)
def test_the_way_a_file_was_saved_makes_no_difference(tmp_path, name):
    path = tmp_path / "claims (copy 2) é.toml"
    path.write_bytes(SAME[name].encode())
    assert lm.load(path) == lm.loads(SAME[name]) == lm.loads(TEXT)


def test_a_bare_number_is_read_exactly():
    (claim,) = lm.loads(TEXT.replace('"3/2"', "0.30000000000000000001"))
    assert instance_text(claim.examples[0])["a"] == "0.30000000000000000001"


def test_lines_are_counted_alike_with_a_bom_and_crlf(tmp_path):
    path = tmp_path / "c.toml"
    path.write_bytes(SAME["bom-and-crlf"].replace('"positive"', '"positve"').encode())
    with pytest.raises(lm.ClaimError, match=r"c\.toml:9: unknown sort"):
        lm.load(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no claims"),
        (TEXT.encode("utf-16"), "Save it as UTF-8"),
        ('[[claim]]\nid = "é"'.encode("cp1252"), "Save it as UTF-8"),
        (f"```toml\n{TEXT}```".encode(), "code fence"),
        (TEXT.replace("[[claim]]", "[[claims]]").encode(), "Did you mean `claim`"),
        (TEXT.replace('id = "descent"', "").encode(), "needs an id"),
        (2 * TEXT.encode(), ":21: two claims have the id"),
        (TEXT[:80].encode(), "not valid TOML"),
        (b"a = " + b"[" * 20_000, "not valid TOML"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, message):
    path = tmp_path / "c.toml"
    path.write_bytes(content)
    with pytest.raises(lm.ClaimError, match=message) as caught:
        lm.load(path)
    assert caught.value.place.startswith(str(path))


def test_a_claim_with_a_function_class_loads_and_is_decided():
    text = '[[claim]]\nid = "f"\nthen = "f(x) >= f(argmin(f))"\n[claim.for]\nf = "convex(d)"\nx = "vector(d)"\n'
    claims = lm.loads(text + TEXT)
    assert [claim.id for claim in claims] == ["f", "descent"]
    assert lm.check(claims[0], effort="quick").verdict == "proved"
