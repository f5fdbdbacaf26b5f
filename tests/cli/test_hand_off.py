"""`runhud show --markdown`. Every document here is synthetic."""

import pytest
from markdown_it import MarkdownIt
from synthetic import asking, one_of_each, write


@pytest.mark.parametrize(
    "words", ["![x](http://a.example/x) <img src=x> @zed", "```\n# zed\x1b[2J\n````\n**zed**", "zed`\\"]
)
def test_a_documents_words_stay_text(runs, cli, words):
    agent = {"name": words, "status": "failed", "summary": words, "model": words}
    fields = dict.fromkeys(("title", "why", "next", "project"), words) | {
        "phases": [{"name": words, "status": words, "agents": [agent]}],
        "checks": [{"name": words, "passed": False, "reason": words}],
        "budgets": [{"name": words, "used": 1, "limit": 2, "unit": words}],
    }
    write(runs / "a.json", asking(what=words, preview=words, options=[words]) | fields)
    out = cli("show", "loop", "--markdown").out
    blocks = MarkdownIt().parse(out)
    inline = [child for token in blocks for child in token.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert "zed" not in "".join(token.content for token in inline if token.type == "text") and "\x1b" not in out
    assert [token.content for token in blocks if token.type == "fence"] == [words.replace("\x1b", "␛") + "\n"]
    assert sum("zed" in token.content for token in inline) >= 12


@pytest.mark.parametrize("name", one_of_each())
def test_every_format_has_one(runs, cli, name):
    write(runs / "a.json", one_of_each()[name])
    (run,) = cli("list", "--json").json["runs"]
    out = cli("show", run["key"], "--markdown").out
    assert out.startswith("### ") and f"- **Run:** `{run['key']}`" in out
    assert cli("show", run["key"], "--markdown", "--json").code == 2
