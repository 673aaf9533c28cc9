import shutil

import handmade
import numpy as np
import pytest

import grammar
from grammar.cli import main

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

PAPER = "bafbcdbafecfbafbcdbcfecdbafbcdb"
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def page():
    names = ["chromium", "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        pytest.skip("there is no Chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=OFFLINE)
        yield browser.new_page(viewport={"width": 1280, "height": 800})
        browser.close()


@pytest.fixture
def visit(page, tmp_path):
    """Opens HTML as a file. The page may log no error and ask for nothing else."""
    path, faults = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
    }

    def open_page(html):
        path.write_text(html, "utf-8")
        page.goto(path.as_uri())
        # Lines are drawn once the browser has measured the page.
        page.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")
        return page

    for event, listener in listeners.items():
        page.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def places(page, name):
    script = "(all, name) => all.flatMap((t, i) => t.classList.contains(name) ? [i] : [])"
    return page.locator(".token").evaluate_all(script, name)


def covered(rows):
    return {place for _, start, stop in rows.tolist() for place in range(start, stop)}


def pick(page, rule):
    page.get_by_role("button", name=f"R{rule.id}", exact=True).click()


def test_rules_are_ranked_and_sortable(visit):
    g = grammar.induce(PAPER)
    page = visit(g.to_html())
    assert texts(page, ".chip") == [f"R{rule.id}" for rule in g.top()]
    page.get_by_role("button", name="Length").click()
    assert texts(page, "td:nth-child(3)") == ["6", "3", "2", "2"]
    page.get_by_role("button", name="Length").click()
    assert texts(page, "td:nth-child(3)") == ["2", "2", "3", "6"]
    expect(page.locator("#limits")).to_be_hidden()


def test_each_use_is_a_box_over_its_tokens(visit):
    g = grammar.induce(PAPER)
    page = visit(g.to_html())
    assert "".join(texts(page, ".token")) == PAPER
    script = "all => all.map(n => [n.title.split(' ')[0], n.offsetLeft, n.offsetWidth])"
    width = page.locator(".token").first.evaluate("token => token.offsetWidth")
    assert sorted(page.locator(".use").evaluate_all(script)) == [
        [f"R{rule.id}", start * width, (stop - start) * width]
        for rule in g.rules
        for _, start, stop in rule.occurrences().tolist()
    ]


def test_picking_marks_what_the_library_finds(visit):
    g = grammar.induce("".join(np.random.default_rng(0).choice(list("abc"), 90)))
    page = visit(g.to_html())
    in_rules = set().union(*(covered(rule.occurrences()) for rule in g.rules))
    assert set(places(page, "uncovered")) == set(range(90)) - in_rules != set()
    n_matched = 0
    for rule in g.rules:
        pick(page, rule)
        used = covered(rule.occurrences())
        assert set(places(page, "used")) == used
        assert set(places(page, "matched")) == covered(rule.occurrences(anywhere=True)) - used
        n_matched += len(places(page, "matched"))
    assert n_matched
    page.keyboard.press("Escape")
    assert places(page, "used") == []


def test_a_box_picks_its_rule_and_the_arrows_step(visit):
    page = visit(grammar.induce("abxabyab").to_html())
    page.locator(".use").nth(1).click()
    assert (texts(page, "tr.picked .chip"), places(page, "current")) == (["R0"], [3, 4])
    page.get_by_label("Next occurrence").click()
    assert places(page, "current") == [6, 7]
    page.get_by_label("Next occurrence").click()
    assert places(page, "current") == [0, 1]


def test_tokens_stay_text(visit):
    tokens = ["</script><img src=x>", "<!--<script>", "&amp;", "$style", "\x1b\u202e\ud800"]
    page = visit(grammar.induce(tokens * 2).to_html())
    assert texts(page, ".token") == [*tokens[:-1], r"\x1b\u202e\ud800"] * 2
    assert page.locator("img").count() == 0


def test_names_stay_text(visit, tmp_path):
    table, out = tmp_path / "log.csv", tmp_path / "out.html"
    table.write_text("case,event\n<i>\x1b</i>,a\nNA,b\n")
    assert (
        main(["induce", str(table), "--column", "event", "--by", "case", "--html", str(out)]) == 0
    )
    assert texts(visit(out.read_text("utf-8")), ".heading b") == [r"<i>\x1b</i>", "NA"]


@pytest.mark.parametrize("sequences", [[], [""], ["", "a", ""]])
def test_nothing_to_draw(visit, sequences):
    page = visit(grammar.induce_many(sequences).to_html())
    expect(page.locator("#no-rules")).to_be_visible()
    assert page.locator(".heading").count() == len(sequences)


def test_100_000_tokens_are_all_there_in_few_elements(visit):
    g = grammar.induce([*np.random.default_rng(0).integers(4, size=99_999).tolist(), 9])
    page = visit(g.to_html())
    expect(page.locator("#limits")).to_be_hidden()
    page.locator("#input").evaluate("input => input.scrollTop = input.scrollHeight")
    expect(page.locator(".token").last).to_have_text("9")
    assert page.locator("*").count() < 6000
    page.locator("#more").click()
    assert texts(page, ".chip") == [f"R{rule.id}" for rule in g.top(200)]
    pick(page, g.top(1)[0])
    expect(page.locator(".current").first).to_be_in_viewport()


def test_beyond_that_it_says_what_it_leaves_out(visit):
    page = visit(grammar.induce_many(["ab" * 60_000, "xyxy"]).to_html())
    expect(page.locator("#limits")).to_contain_text("the first 100,000 of 120,004 tokens")
    expect(page.locator("#limits")).to_contain_text("the first 1 of 2 sequences")
    page.get_by_text("'xy'").click()
    expect(page.locator("#picked-text")).to_contain_text("Not used in the part")


def test_a_deep_grammar(visit, tmp_path):
    page = visit(handmade.load(tmp_path, handmade.ladder(3000)).to_html())
    expect(page.locator("#too-deep")).to_have_text("only the outer 10 levels are drawn")
    assert "".join(texts(page, ".token")).startswith("abababab")


def test_two_notebook_views_work_side_by_side(visit):
    views = [grammar.induce(text)._repr_html_() for text in ('"&"&', "xyxy")]
    frames = visit("<!doctype html>" + "".join(views)).locator("iframe")
    first, second = frames.first.content_frame, frames.last.content_frame
    first.locator(".chip").click()
    expect(first.locator(".token.used")).to_have_text(list('"&"&'))
    expect(second.locator(".token:not(.used)")).to_have_text(list("xyxy"))


def test_long_rules_that_begin_alike_are_told_apart(visit, tmp_path, capsys):
    opening = " ".join(f"step{number}" for number in range(100))
    (tmp_path / "f").write_text(f"{opening} won\n{opening} lost\n" * 2)
    flags = ["--tokens", "words", "--per-line", "--html", str(tmp_path / "f.html")]
    assert main(["induce", str(tmp_path / "f"), *flags]) == 0
    printed = capsys.readouterr().out
    page = visit((tmp_path / "f.html").read_text())
    cells = texts(page, "td:nth-child(2)")
    is_cut = "spans => spans.some(span => span.scrollHeight > span.clientHeight)"
    assert not page.locator("td:nth-child(2) span").evaluate_all(is_cut)
    assert len(set(cells)) == len(cells) == 3
    for mark in "[100] 'won'", "[100] 'lost'":
        assert mark in printed
        assert any(mark in cell for cell in cells)
