"""The page in a real browser."""

import csv
import io
import json
from contextlib import redirect_stdout
from types import SimpleNamespace
from urllib.parse import urlencode

import handmade
import numpy as np
import pytest
from chromium import launch, settle
from shared_data import shared_file

import grammar
from grammar.cli import main
from grammar.model import view_of
from grammar.render import html

expect = pytest.importorskip("playwright.sync_api").expect

PAPER = "bafbcdbafecfbafbcdbcfecdbafbcdb"
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 400, "height": 800}


@pytest.fixture(scope="module")
def page():
    with launch() as browser:
        yield browser.new_page(viewport=DESKTOP)


@pytest.fixture
def visit(page, tmp_path):
    """Opens HTML as a file. The page may log no error and ask for nothing else."""
    path, faults = tmp_path / "page.html", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
    }

    def open_page(markup, fragment=""):
        path.write_text(markup, "utf-8")
        page.goto(path.as_uri() + fragment)
        settle(page)
        return page

    for event, listener in listeners.items():
        page.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="light")
    assert faults == []


def induced(file, folder, *flags):
    """The command's page, and the JSON that it prints beside it."""
    out = folder / "out.html"
    with redirect_stdout(io.StringIO()) as printed:
        assert main(["induce", str(file), *flags, "--json", "--html", str(out)]) == 0
    return SimpleNamespace(html=out.read_text("utf-8"), **json.loads(printed.getvalue()))


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Forty hospital cases. `NA` is released at position 4, too soon, and `cut` just stops."""
    rng, cases = np.random.default_rng(0), {}
    for name in ["NAB", "na", *(f"case {number}" for number in range(36))]:
        tests = rng.permutation(["CRP", "CRP 2", "X-ray"]).tolist()
        drugs = ["IV Liquid", "IV Antibiotics"][: rng.integers(3)]
        cases[name] = ["Register", "Triage", *tests, *drugs, "Admit", "Release"]
    cases["NA"] = [*cases["na"][:4], "Release", *cases["na"][4:]]
    cases["cut"] = ["Register", "Triage"]
    folder = tmp_path_factory.mktemp("log")
    with (folder / "events.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("case", "event", "outcome")]
            + [
                (name, event, "ill" if "IV Antibiotics" in events else "well")
                for name, events in cases.items()
                for event in events
            ]
        )
    flags = "--column", "event", "--by", "case", "--label", "outcome"
    log = induced(folder / "events.csv", folder, *flags)
    log.grammar = grammar.induce_many(cases.values())
    log.rules = [rule for rule in log.rules if rule["id"] >= 0]
    return log


def each(page, selector, function):
    """A function of every element found. A locator would first load a script into each page."""
    return page.evaluate(f"css => [...document.querySelectorAll(css)].map({function})", selector)


def texts(page, selector):
    return each(page, selector, "n => n.textContent")


def text_of(page, selector):
    (text,) = texts(page, selector)
    return text


def places(page, name):
    classes = each(page, ".token", "n => [...n.classList]")
    return [place for place, names in enumerate(classes) if name in names]


def covered(rows):
    return {place for _, start, stop in rows.tolist() for place in range(start, stop)}


def click(page, selector, text=None):
    """A click of the mouse, without the frames that a locator waits for things to keep still."""
    script = """([css, text]) => {
      const all = [...document.querySelectorAll(css)];
      const node = all.find((n) => text === null || n.textContent === text);
      node.scrollIntoView({ block: "center" });
      const { x, y, width, height } = node.getBoundingClientRect();
      return [x + width / 2, y + height / 2];
    }"""
    page.mouse.click(*page.evaluate(script, [selector, text]))


def type_into(page, selector, text):
    page.evaluate("css => document.querySelector(css).select()", selector)
    page.keyboard.insert_text(text)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def pick(page, rule):
    click(page, "#rules .chip", f"R{rule.id}")


def rows(page, table):
    head, *body = each(page, f"{table} tr", "n => [...n.cells].map(c => c.textContent.trim())")
    return [dict(zip(head, cells, strict=True)) for cells in body]


def seen(page, selector):
    """The texts of the drawing's elements that are wholly in its view."""
    script = """n => {
      const view = document.getElementById("input").getBoundingClientRect();
      const { top, bottom, right } = n.getBoundingClientRect();
      return [n.textContent, top >= view.top && bottom <= view.bottom && right <= view.right];
    }"""
    return [text for text, is_seen in each(page, f"#sheet {selector}", script) if is_seen]


def test_rules_are_ranked_and_sortable(visit):
    g = grammar.induce(PAPER)
    page = visit(g.to_html())
    assert texts(page, "#rules .chip") == [f"R{rule.id}" for rule in g.top()]
    click(page, "th button", "Length")
    assert texts(page, "#rules td:nth-child(3)") == ["6", "3", "2", "2"]
    click(page, "th button", "Length")
    assert texts(page, "#rules td:nth-child(3)") == ["2", "2", "3", "6"]
    assert each(page, "#limits", "n => n.hidden") == [True]


def test_each_use_is_a_box_over_its_tokens(visit):
    g = grammar.induce(PAPER)
    page = visit(g.to_html())
    assert "".join(texts(page, ".token")) == PAPER
    width = each(page, ".token", "n => n.offsetWidth")[0]
    assert sorted(each(page, ".use", "n => [n.ariaLabel, n.offsetLeft, n.offsetWidth]")) == [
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
    click(page, ".use:nth-of-type(2)")
    assert (texts(page, "#rules [aria-current] .chip"), places(page, "current")) == (["R0"], [3, 4])
    click(page, "#next")
    assert places(page, "current") == [6, 7]
    click(page, "#next")
    assert places(page, "current") == [0, 1]


def test_the_filter_counts_the_rules_that_contain_tokens(visit, log):
    page = visit(log.html)
    for query, wanted in [
        ("IV Antibiotics", [{"IV Antibiotics"}]),
        ("crp", [{"CRP"}]),  # a whole token, which does not mean CRP 2
        ("iv ", [{"IV Liquid", "IV Antibiotics"}]),
        ("Triage, x-ray", [{"Triage"}, {"X-ray"}]),
        ("'CRP'", [{"CRP"}]),
        ("'Triage', \"X-ray\"", [{"Triage"}, {"X-ray"}]),
    ]:
        type_into(page, "#filter", query)
        found = [r for r in log.rules if all(some & set(r["expansion"]) for some in wanted)]
        assert 0 < len(found) < len(log.rules)
        assert set(texts(page, "#rules .chip")) == {f"R{rule['id']}" for rule in found}
        assert text_of(page, "#rule-count").startswith(f"{len(found)} of {len(log.rules)} ")
    type_into(page, "#filter", "(.*")
    assert text_of(page, "#rule-count").startswith("0 of ")
    type_into(page, "#filter", "R3")
    assert texts(page, "#rules .chip") == ["R3"]


def test_the_filter_finds_tokens_in_a_row(visit):
    patterns = ["1 2", "1 20", "2 1", "11 2,", "a b c,", "it's \\ b"]
    g = grammar.induce_many([pattern.split() for pattern in patterns] * 2)
    page = visit(g.to_html())
    for query, wanted in [
        ("1 2", ["1 2"]),
        ("11  2", ["11 2,"]),
        ("A B", ["a b c,"]),
        ("t's \\", ["it's \\ b"]),
        ("'b' 'c,'", ["a b c,"]),
        ("\"it's\" '\\\\'", ["it's \\ b"]),
        ("b c, a", ["a b c,"]),
        ("b a", []),
    ]:
        type_into(page, "#filter", query)
        assert [row["Pattern"] for row in rows(page, "#rules")] == wanted


def test_the_filter_finds_a_name_in_a_novel(visit):
    words = shared_file("canterbury/alice29.txt").read_text().split()
    page = visit(grammar.induce(words).to_html(), "#filter=Mock+Turtle")
    assert text_of(page, "#rule-count").startswith("13 of ")


@pytest.mark.parametrize("encode", [str, str.encode])
def test_in_text_the_filter_finds_a_stretch(visit, encode):
    g = grammar.induce(encode("".join(np.random.default_rng(0).choice(list("aé\n"), 600))))
    page = visit(g.to_html())
    for query, text in [("aaé", "aaé"), (r"é\n", "é\n"), (r"'a\né'", "a\né")]:
        type_into(page, "#filter", query)
        found = {f"R{rule.id}" for rule in g.rules if encode(text) in rule.expand()}
        assert set(texts(page, "#rules .chip")) == found != set()


def test_figures_are_the_commands_and_are_explained(visit, log):
    page = visit(log.html)
    table = {row["Rule"]: row for row in rows(page, "#rules")}
    for told, rule in zip(log.rules, log.grammar.rules, strict=True):
        row = table[f"R{rule.id}"]
        assert [int(row[title]) for title in ("Uses", "Matches", "Sequences")] == [
            told["count"],
            len(rule.occurrences(anywhere=True)),
            told["support"],
        ]
        assert float(row["Evidence"]) == pytest.approx(told["evidence"], abs=0.051)
        assert row["outcome ill"].startswith(f"{told['support_ill']}/")
        assert float(row["Adjusted p"]) == pytest.approx(told["p_value"], rel=0.05)
    best = log.grammar.top(1)[0]
    pick(page, best)
    facts = dict(zip(texts(page, ".facts dt"), texts(page, ".facts dd"), strict=True))
    assert "with this rule" in facts[f"{best.count} Uses"]
    assert "at least one match" in facts[f"{best.support} Sequences"]


def test_the_label_is_called_by_its_name(visit, log):
    page = visit(log.html)
    assert {"outcome", "outcome ill", "outcome well"} <= set(texts(page, "th"))
    assert sum("outcome" in help for help in texts(page, ".search dd")) == 4
    assert "outcome" in texts(page, ".heading span")[0]


def test_the_sequences_that_have_a_rule_are_listed_with_their_labels(visit, log):
    rule = next(r for r in log.grammar.rules if 2 < r.count < r.support < 20)
    page = visit(log.html)
    pick(page, rule)
    click(page, "#sequences-tab", f"Sequences with R{rule.id}")
    matches = rule.occurrences(anywhere=True).tolist()
    assert [(row["Sequence"], row["outcome"]) for row in rows(page, "#sequences")] == [
        (log.names[i], "ill" if "IV Antibiotics" in log.grammar.expand(i) else "well")
        for i, _, _ in matches
    ]
    click(page, "#sequences tbody tr:last-child .name")
    assert text_of(page, "#step").startswith(f"Match {len(matches)} of {len(matches)},")
    type_into(page, "#find", "cut")
    assert texts(page, ".name") == ["cut"]
    press(page, *["Backspace"] * 3)
    click(page, "#close")
    assert len(texts(page, ".name")) == len(log.names)


def marked_words(page, selector):
    """Each element's words, with a sign before a missing, an extra or a swapped one."""
    script = """n => [...n.querySelectorAll(".word")].map(word =>
      ({missing: "-", extra: "+", swapped: "~"}[word.classList[1]] ?? "") + word.textContent
    ).join("")"""
    return each(page, selector, script)


def test_a_routine_shows_its_variants_and_sequences_with_each_slip_marked(visit):
    slipped = ["xAABCEFGH", "ABCxxDEFGH", "ABDCEFGHy", "ABCDEFG", "xyz"]
    noise = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (40, 12))
    usual = ["".join(letters) + "ABCDEFGH" for letters in noise]
    page = visit(grammar.induce_many(slipped + slipped[1:2] + usual).to_html())
    assert marked_words(page, "#routine-rows button") == ["ABCDEFGH"]
    click(page, "#routine-rows button")
    assert "45 occurrences · 40 with no slip" in text_of(page, "#detail-name")
    ways = ["ABC-DEFGH", "ABC+xDEFGH", "AB~D~CEFGH", "ABCDEFG-H"]
    assert marked_words(page, ".ways dd")[2:] == ["ABCDEFGH", ways[1], ways[0], *ways[2:]]
    assert texts(page, ".ways dt")[2:5] == ["40 times", "2 times", "1 time"]
    assert places(page, "current") == list(range(1, 9))
    marks = "lacks-before", "extra", "swapped", "lacks-after"
    assert [places(page, mark)[:2] for mark in marks] == [[5], [12, 13], [21, 22], [34]]
    assert each(page, ".token.lacks-before", "n => n.title.trim()") == ["Missing before this: D"]
    assert marked_words(page, "#sequences td.words")[:5] == [*ways, ways[1]]
    assert "Sequence 4" not in texts(page, ".name")
    expect(page.locator("#sequences")).to_be_visible()
    press(page, "n")
    page.wait_for_url(lambda url: "routine=1&sequence=Sequence+1" in url)
    page.reload()
    settle(page)
    assert text_of(page, "#step").endswith("2 of 45, at position 0 in Sequence 1, with 1 slip")
    click(page, ".use")
    assert (places(page, "extra"), texts(page, "#routine-rows [aria-current]")) == ([], [])


def test_a_routine_beyond_the_drawing_is_still_listed(visit):
    view = view_of(grammar.induce_many(["xy" * 30, *["ABCDEF"] * 20]))
    page = visit(html.page(view, max_tokens=50), "#routine=1")
    assert marked_words(page, ".ways dd")[0] == "ABCDEF"
    assert "Not used in the part" in text_of(page, "#step")


def test_on_a_short_screen_each_match_is_in_view(visit, tmp_path):
    file = shared_file("process-log/sepsis_events.csv")
    log = induced(file, tmp_path, "--column", "Activity", "--by", "Case ID")
    rule = max(log.rules, key=lambda rule: rule["evidence"])
    page = visit(log.html, f"#rule=R{rule['id']}")
    page.set_viewport_size({"width": 1366, "height": 650})
    for _ in range(15):
        press(page, "n")
        assert seen(page, ".current") == rule["expansion"]
    type_into(page, "#filter", "IV Liquid IV Antibiotics")
    n_having = sum("IV Liquid IV Antibiotics" in " ".join(r["expansion"]) for r in log.rules)
    assert text_of(page, "#rule-count").startswith(f"{n_having} of ")


def test_at_400_pixels_the_focus_follows_to_the_drawing(visit, log):
    page = visit(log.html)
    page.set_viewport_size(PHONE)
    press(page, "/", *"Triage", "Enter", "Tab")
    settle(page)
    expect(page.locator(":focus")).to_be_in_viewport()
    expect(page.locator(".current").first).to_be_in_viewport()


def test_sequences_sort_by_surprise_with_the_place_marked(visit, log):
    page = visit(log.html)
    click(page, "#sequences-tab")
    click(page, "th button", "Surprise")
    table = rows(page, "#sequences")
    surprise = dict(zip(log.names, log.surprise, strict=True))
    assert [surprise[row["Sequence"]] for row in table] == pytest.approx(
        sorted(log.surprise, reverse=True)
    )
    faults = {row["Sequence"]: row["Where it goes wrong"] for row in table[:2]}
    assert faults["cut"] == "Register Triage the end"
    assert faults["NA"].endswith("Release")
    assert seen(page, ".heading b")[:2] == list(faults)
    assert places(page, "odd")[0] == 4 + 2 * (table[0]["Sequence"] == "cut")
    assert len(seen(page, ".end.odd")) == 1


def test_a_sequence_is_opened_by_its_name(visit, log):
    page = visit(log.html)
    click(page, "#sequences-tab")
    for typed, name in [("NA", "NA"), ("na", "na"), ("se 35", "case 35")]:
        type_into(page, "#find", typed)
        press(page, "Enter")
        assert seen(page, ".heading.open b") == texts(page, "#place b") == [name]


def test_sequences_of_one_name_keep_addresses_of_their_own(visit):
    view = view_of(grammar.induce_many(["ab", "xyz"]))
    page = visit(html.page(view, names=["a&b #1", "a&b #1"]), "#tab=sequences")
    click(page, "#sequences tr:nth-child(2) .name")
    page.reload()
    settle(page)
    assert "3 tokens" in text_of(page, ".heading.open")


def test_stepping_names_each_sequence(visit, log):
    rule = next(r for r in log.grammar.rules if 2 < r.count < r.support)
    page = visit(log.html, f"#rule=R{rule.id}&only=uses")
    for number, (sequence, start, _) in enumerate(rule.occurrences().tolist(), 1):
        assert texts(page, "#place b, #step") == [
            log.names[sequence],
            f"Use {number} of {rule.count}, at position {start} in {log.names[sequence]}",
        ]
        assert seen(page, ".current") == list(rule.expand())
        press(page, "n")
    click(page, "#uses-only")
    assert f"of {len(rule.occurrences(anywhere=True))}," in text_of(page, "#step")


def test_a_rule_in_a_body_is_picked_and_back_returns(visit):
    page = visit(grammar.induce("abcxabcyab").to_html(), "#rule=R1")
    click(page, "#body .chip")
    assert texts(page, "#detail-name .chip, #parents .chip") == ["R0", "R1"]
    page.go_back()
    assert texts(page, "#detail-name .chip, #body .chip") == ["R1", "R0"]
    page.go_forward()
    click(page, "#back")
    expect(page.locator("#detail-name .chip")).to_have_text("R1")


def test_the_place_outlasts_a_resize_and_a_reload(visit, log):
    page = visit(log.html)
    type_into(page, "#filter", "Admit")
    press(page, "Enter", "p", "p", "p", "p")
    state = "#detail-name, #place b, #step, #rule-count"
    before, current = texts(page, state), seen(page, ".current")
    assert current
    page.wait_for_url(lambda url: urlencode({"sequence": before[1]}) + "&" in url)
    page.set_viewport_size(PHONE)
    settle(page)
    assert (texts(page, state), seen(page, ".current")) == (before, current)
    page.reload()
    settle(page)
    assert (texts(page, state), seen(page, ".current")) == (before, current)
    assert each(page, "#filter", "n => n.value") == ["Admit"]


def test_scrolling_is_kept_in_the_address(visit, log):
    page = visit(log.html)
    each(page, "#input", "n => n.scrollTop = 2000")
    page.wait_for_url(lambda url: "view=" in url)
    before = seen(page, ".heading b")
    assert log.names[0] not in before
    page.reload()
    settle(page)
    assert seen(page, ".heading b") == before


def test_nonsense_in_the_address_is_ignored(visit):
    g = grammar.induce_many([PAPER, PAPER[::-1]])
    page = visit(g.to_html(), "#%E0%A4%A&rule=R99&sequence=nobody&routine=0&at=-1&view=7_0_0")
    for fragment in [
        "sort=__proto__&order=constructor&tab=%00&only&namesake=x",
        "rule=R0&sequence=Sequence+1&at=9999999999&namesake=3",
        "sequence=Sequence+1&view=1_9999999999_-9999999999",
        "rule=<img+src=x>&sort=-&order=&view=0_-5_9999999999",
    ]:
        assert texts(page, "#rules .chip") == [f"R{rule.id}" for rule in g.top(99)]
        assert "".join(seen(page, ".token")) == PAPER + PAPER[::-1]
        page.evaluate("fragment => location.hash = fragment", fragment)
        settle(page)
    assert "".join(seen(page, ".token")) == PAPER + PAPER[::-1]


def test_long_patterns_and_tokens_can_be_read_whole(visit):
    pattern = ["W" * 300 + "end", *(f"step {number}" for number in range(1_100))]
    page = visit(grammar.induce(pattern * 2).to_html(), "#rule=R0")
    click(page, "#pattern button")
    assert texts(page, "#pattern .word") == pattern
    is_cut = (
        "all => all.some(n => n.scrollWidth > n.clientWidth || n.scrollHeight > n.clientHeight)"
    )
    assert seen(page, ".token")[0] == pattern[0]
    assert not page.locator(".token, #detail-body").evaluate_all(is_cut)


def test_the_keyboard_reaches_everything(visit, log):
    page = visit(log.html)
    press(page, "g", "N", "A", "Enter")
    assert seen(page, ".heading.open b") == ["NA"]
    press(page, "/", *"Triage")
    listed = texts(page, "#rules .chip")
    press(page, "Enter", "ArrowDown", "Enter")
    assert texts(page, "#detail-name .chip") == [listed[1]]
    press(page, "Tab", "Tab", "Tab", "Tab", "ArrowRight")
    box = text_of(page, ".use:focus")
    press(page, "ArrowRight")
    assert text_of(page, ".use:focus") != box
    box = text_of(page, ".use:focus")
    press(page, "Enter")
    assert texts(page, "#detail-name .chip") == [box]
    press(page, "Tab", "Tab", "Tab", "Tab")
    link = text_of(page, ".structure .chip:focus")
    press(page, "Enter")
    assert texts(page, "#detail-name .chip") == [link]
    press(page, "Escape")
    assert places(page, "used") == []


def test_nothing_is_out_of_reach_at_400_pixels(visit, log):
    page = visit(log.html)
    page.set_viewport_size(PHONE)
    pick(page, log.grammar.top(1)[0])
    settle(page)
    expect(page.locator(".current").first).to_be_in_viewport()
    rightmost = "all => Math.max(...all.map(n => n.getBoundingClientRect().right))"
    assert page.locator("header *, .search *, main *, .word").evaluate_all(rightmost) <= 400
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    last_column = page.locator("#rules th").last
    last_column.scroll_into_view_if_needed()
    expect(last_column).to_be_in_viewport(ratio=0.9)


# The relative luminance of each text on the page, and of what lies behind it, as WCAG defines it.
LUMINANCES = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const luminance = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeValue?.trim());
  return [...document.body.querySelectorAll("*")].filter(hasText)
    .map((node) => [getComputedStyle(node).color, behind(node)].map(luminance));
}"""


@pytest.mark.parametrize("picked", ["rule=R0", "routine=1"])
def test_text_has_contrast_in_light_and_dark(visit, log, picked):
    page = visit(log.html, f"#{picked}&filter=Triage&order=-surprise")
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        ink, paper = np.array(page.evaluate(LUMINANCES)).T + 0.05
        assert np.maximum(ink / paper, paper / ink).min() >= 4.5
        assert (np.median(paper) < 0.2) == (scheme == "dark")


def test_tokens_stay_text(visit):
    tokens = ["</script><img src=x>", "<!--<script>", "&amp;", "$style", "\x1b\u202e\ud800"]
    page = visit(grammar.induce(tokens * 2).to_html(), "#rule=R0&filter=<img")
    shown = [*tokens[:-1], r"\x1b\u202e\ud800"]
    assert texts(page, ".token") == shown * 2
    assert texts(page, "#rules .word") == texts(page, "#pattern .word") == shown
    assert tokens[0] in text_of(page, "#rule-count")
    assert texts(page, "img") == []
    page.goto("about:blank")
    page = visit(grammar.induce_many([tokens] * 20).to_html(), "#routine=1")
    assert texts(page, "#routines .word") == texts(page, ".ways dd:last-child .word") == shown
    assert texts(page, "img") == []


def test_names_labels_and_the_title_stay_text(visit, tmp_path):
    table = tmp_path / "&amp; $script.csv"
    table.write_text("case,event,kind\n<img>\x1b,a,<img src=x>\nNA,b,</script>\n")
    flags = "--column", "event", "--by", "case", "--label", "kind"
    page = visit(induced(table, tmp_path, *flags).html)
    assert page.title() == text_of(page, "h1") == table.name
    assert texts(page, ".heading b") == texts(page, ".name") == [r"<img>\x1b", "NA"]
    assert [row["kind"] for row in rows(page, "#sequences")] == ["<img src=x>", "</script>"]
    assert texts(page, "img") == []


@pytest.mark.parametrize("sequences", [[], ["", "a", ""]])
def test_nothing_to_draw(visit, sequences):
    page = visit(grammar.induce_many(sequences).to_html())
    assert text_of(page, "#rule-count") == "There are no rules."
    assert len(texts(page, ".heading")) == len(sequences)


def test_two_million_tokens_are_all_there_in_few_elements(visit):
    steps = np.random.default_rng(0).integers(10_000, 10_004, 2_000).tolist()
    g = grammar.induce_many([np.tile(steps, 1_000)[:-2], np.array([8, 9])], method="repair")
    page = visit(g.to_html(), "#sequence=Sequence+1")
    assert each(page, "#limits", "n => n.hidden") == [True]
    assert seen(page, ".token")[-2:] == ["8", "9"]
    assert page.locator("#sheet *").count() < 1_000
    click(page, "#rules .more")
    assert texts(page, "#rules .chip") == [f"R{rule.id}" for rule in g.top(200)]
    # The drawing is taller than an element may be, yet a small scroll moves it by just that much.
    scroll = "(input, y) => input.scrollTop = y"
    page.locator("#input").evaluate(scroll, 2_000_000)
    settle(page)
    line = page.locator(".line").last.element_handle()
    top = line.bounding_box()["y"]
    page.locator("#input").evaluate("input => input.scrollTop += 100")
    settle(page)
    assert line.bounding_box()["y"] == top - 100
    page.locator("#input").evaluate(scroll, 0)
    settle(page)
    assert seen(page, ".token")[:9] == list(map(str, steps[:9]))


def test_beyond_its_limit_it_says_what_it_leaves_out(visit):
    view = view_of(grammar.induce_many(["ab" * 60, "xyxy"]))
    page = visit(html.page(view, max_tokens=100))
    assert "the first 100 of 124 tokens" in text_of(page, "#limits")
    assert "the first 1 of 2 sequences" in text_of(page, "#limits")
    click(page, "#rules .word", "xy")
    assert "Not used in the part" in text_of(page, "#step")


def test_a_deep_grammar(visit, tmp_path):
    page = visit(handmade.load(tmp_path, handmade.ladder(3000)).to_html())
    assert text_of(page, "#too-deep") == "only the outer 10 levels are drawn"
    assert "".join(texts(page, ".token")).startswith("abababab")


def test_two_notebook_views_work_side_by_side(visit):
    views = [grammar.induce(text)._repr_html_() for text in ('"&"&', "xyxy")]
    frames = visit("<!doctype html>" + "".join(views)).locator("iframe")
    first, second = frames.first.content_frame, frames.last.content_frame
    first.locator("#rules .chip").click()
    expect(first.locator(".token.used")).to_have_text(list('"&"&'))
    expect(second.locator(".token:not(.used)")).to_have_text(list("xyxy"))
    first.locator("#back").click()
    expect(first.locator(".token.used")).to_have_count(0)


def test_long_rules_that_begin_alike_are_told_apart(visit, tmp_path, capsys):
    opening = " ".join(f"step{number}" for number in range(100))
    (tmp_path / "f").write_text(f"{opening} won\n{opening} lost\n" * 2)
    flags = ["--tokens", "words", "--per-line", "--html", str(tmp_path / "f.html")]
    assert main(["induce", str(tmp_path / "f"), *flags]) == 0
    printed = capsys.readouterr().out
    page = visit((tmp_path / "f.html").read_text())
    cells = [row["Pattern"] for row in rows(page, "#rules")]
    assert len(set(cells)) == len(cells) == 3
    for word in "won", "lost":
        assert f"[100] '{word}'" in printed
        assert any(f"[100] {word}" in cell for cell in cells)


def test_the_process_log_answers_an_analyst(visit, tmp_path):
    file = shared_file("process-log/sepsis_events.csv")
    log = induced(file, tmp_path, "--column", "Activity", "--by", "Case ID")
    page = visit(log.html, "#filter=IV+Antibiotics&order=-surprise&sequence=NA")
    assert page.title() == "sepsis_events.csv"
    assert sum("IV Antibiotics" in rule["expansion"] for rule in log.rules) == 227
    assert text_of(page, "#rule-count").startswith("227 of 657 rules")
    assert texts(page, ".name")[:5] == [log.names[i] for i in np.argsort(log.surprise)[:-6:-1]]
    assert texts(page, "#place b") == ["NA"]
