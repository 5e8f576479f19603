"""The dashboard in Chinese, on the demo."""

import ast
import re

import pytest

from tests.browser import choose_file, needs_chromium, press, settled, shows, visit
from tests.helpers import KEY, ROOT

pytestmark = needs_chromium

DASHBOARD = ROOT / "app/wayvane/dashboard"
ENGLISH = re.compile(r"\b[A-Za-z]+,? [a-z]+,? [a-z]+\b")
UNTIDY_COUNTS = {
    "有不止一种读法": ["hub,time,passengers", "Pier,03/04/2026,5"],
    "缺少这些列": ["when,passengers", "2026-04-03,5"],
    "有不止一个数值": ["hub,time,passengers,gate", "Pier,2026-04-03,5,A", "Pier,2026-04-03,6,B"],
    "不是有效的数量": ["hub,time,passengers", "Pier,2026-04-03,5", "Pier,2026-04-04,many"],
    "只计一次": ["hub,time,passengers", "Pier,2026-04-03,5", "Pier,2026-04-03,5", "Pier,2026-04-04,6"],
}


def visit_in_chinese(page, demo, address):
    visit(page, demo, address, KEY)
    press(page, "中文")
    shows(page, "模型")
    settled(page)


def known_phrases(names=("answers", "imports", "training")):
    files = (DASHBOARD / f"chinese/{name}.js" for name in names)
    return re.findall(r'^  "(.+?)":\s', "".join(file.read_text() for file in files), re.M)


def remarks(page, texts):
    module = page.locator("script[type=module]").evaluate("script => new URL('language.js', script.src).href")
    return page.evaluate("async ([module, texts]) => texts.map((await import(module)).remark)", [module, texts])


def english_in(page):
    texts = page.locator("main").locator("p, h2, h3, th, td, button, li").all_text_contents()
    return [text for text in texts if ENGLISH.search(text)]


def test_every_phrase_of_the_pages_has_a_translation():
    scripts = "".join(path.read_text() for path in DASHBOARD.rglob("*.js") if path.parent.name != "vendor")
    translations = (DASHBOARD / "chinese/pages.js").read_text()
    assert {each for each in re.findall(r'\bt\(("[^"]+")', scripts) if f"  {each}: " not in translations} == set()


def test_the_api_still_uses_the_words_that_the_translations_expect():
    nodes = (node for path in ROOT.glob("[am]*/wayvane*/**/*.py") for node in ast.walk(ast.parse(path.read_text())))
    source = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    exact = (re.split(r"\{\d\}|, (?=since|as too)", each) for each in known_phrases(["answers"]))
    assert [piece for each in exact for piece in each if piece.strip(" .") not in source] == []

    source = source.lower()
    pieces = {piece.strip(" '") for each in known_phrases() for piece in re.split(r"\{\d\}|[.,:]", each.lower())}
    # In imports and reports, the server may join a piece from two parts.
    halves = {
        piece: [piece.split(" ", n + 1) for n in range(piece.count(" "))] for piece in pieces if piece not in source
    }
    assert [
        piece for piece, ways in halves.items() if not any(" ".join(a) in source and b in source for *a, b in ways)
    ] == []


def test_warnings_are_translated_around_the_users_names_and_unknown_ones_stay_whole(page, demo):
    visit_in_chinese(page, demo, "delays")
    shows(page, re.compile("^这一时刻在模型的训练数据之内"))
    said = "Daily: The input 'all' is missing for 3 step(s), which have wider intervals. Fitting it, row 3 is odd."
    assert remarks(page, [said]) == [
        "Daily: 输入变量 'all' 缺少 3 个时段，这些时段的区间更宽。 Fitting it, row 3 is odd."
    ]


def test_each_phrase_is_translated_whole_alone_and_as_a_warning_about_rows(page, demo):
    visit_in_chinese(page, demo, "data")
    phrases = [re.sub(r"\{\d\}", "7", each) for each in known_phrases()]
    parts = [f"2 rows: {each}." for each in phrases if re.match(r"[a-z].* .*\w$", each)]
    assert [told for told in remarks(page, phrases + parts) if ENGLISH.search(told)] == []


@pytest.mark.parametrize("address", ["fares", *(f"models?task={task}" for task in ("fares", "delay", "flow", "cards"))])
def test_advice_reports_and_gates_have_no_english_sentence(page, demo, address):
    visit_in_chinese(page, demo, address)
    shows(page, re.compile("^建议|^回测结果不差于基线"))
    assert english_in(page) == []


def test_what_is_said_of_untidy_files_has_no_english_sentence(page, demo, tmp_path):
    visit_in_chinese(page, demo, "data?kind=flow")
    for words, lines in UNTIDY_COUNTS.items():
        choose_file(page, tmp_path, *lines)
        shows(page, words)
        assert english_in(page) == []
    visit(page, demo, "flow/own?series=2026-01,5%0A2026-02,6%0A2026-03,many")
    shows(page, "第 4 行，passengers: many 不是有效的数量。")
