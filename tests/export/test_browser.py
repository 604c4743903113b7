"""The report and the cards in a real Chromium."""

import os
from dataclasses import replace

import pytest

from speakeasy_batch.export import export_bank, report_tables, write_report
from tests.support import banks
from tests.support.banks import build_bank, decide
from tests.support.browser import card_page, chromium, find_chromium
from tests.support.sample_banks import AWKWARD, AWKWARD_WORDS, awkward_sentence, id_of

pytestmark = pytest.mark.skipif(not find_chromium() and not os.environ.get("CI"), reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def open_report(tab, tmp_path):
    """Opens a bank's report. The page must raise no error and ask for no other file."""
    file, trouble = tmp_path / "report.html", []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: (trouble.append(dialog), dialog.dismiss()),
        "request": lambda request: request.url == file.as_uri() or trouble.append(request),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(bank):
        tab.goto(write_report(bank, file).as_uri())
        return tab

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_the_summary_matches_the_bank(own_bank, open_report):
    decide(
        own_bank, {id_of(own_bank, "The harbour was calm."): "reject", id_of(own_bank, "Please pick it up."): "keep"}
    )
    page = open_report(own_bank)

    assert dict(zip(texts(page, ".tiles dt"), texts(page, ".tiles dd"), strict=True)) == {
        "Entries": "4",
        "Sentences": "4",
        "Entries complete": "25%",
        "Approved": "1",
        "Need attention": "3",
    }
    assert texts(page, "#coverage .bars span") == ["A2", "1 of 2", "B2", "0 of 2"]
    assert texts(page, "#rejections .bars span") == [
        "missing_word lacks the word",
        "7",
        "review rejected by your team",
        "1",
    ]
    assert page.get_by_title("5 words: 2", exact=True).locator("i").bounding_box()["height"] > 50
    assert texts(page, "#attention td:first-child") == ["quay", "harbour", "tidy"]
    assert texts(page, "#attention td.wide")[0] == "No sentence. Commonest rejection: missing_word."

    page.select_option("#sentences select[name=status]", "approved")
    assert texts(page, "#sentences mark") == ["pick", "up"]


def test_search_sort_and_pages(tmp_path, open_report):
    page = open_report(build_bank(tmp_path / "bank", ["party", "art", "zebra"], n=40))
    assert texts(page, "#sentences output") == ["1–50 of 120"]
    page.click("#sentences .next")
    page.click("#sentences .next")
    assert texts(page, "#sentences td:first-child") == ["zebra"] * 20
    assert page.is_disabled("#sentences .next")

    page.fill("#sentences input", " ART")
    assert texts(page, "#sentences td:first-child") == ["art"] * 40 + ["party"] * 10
    page.click("#sentences th[data-column=perplexity]")
    perplexities = [int(text) for text in texts(page, "#sentences td:nth-child(4)")]
    assert perplexities == sorted(perplexities)
    assert perplexities[0] < 100 <= perplexities[-1]  # as text they would sort otherwise

    page.fill("#sentences input", "(.*")
    assert texts(page, "#sentences output") == ["No match"]


def test_text_stays_text(awkward, open_report):
    page = open_report(awkward)
    assert texts(page, "h1") == ["<b>&bank"]
    assert texts(page, "#sentences td.wide") == list(map(awkward_sentence, AWKWARD_WORDS, AWKWARD))
    assert texts(page, "#sentences mark") == AWKWARD_WORDS


def test_a_bank_with_no_sentence(tmp_path, open_report):
    page = open_report(build_bank(tmp_path / "bank", ["quay"], sentences={"quay": []}))
    assert texts(page, "#sentences p") == ["None."]
    assert texts(page, "#attention td:first-child") == ["quay"]


def test_a_bank_without_ranking_and_too_long_for_the_page(tmp_path, open_report, monkeypatch):
    scored = banks.scored
    monkeypatch.setattr(banks, "scored", lambda *row: replace(scored(*row), quality=None, forced=True))
    monkeypatch.setattr(report_tables, "MAX_ROWS", 1)
    page = open_report(build_bank(tmp_path / "bank", ["cat"], sentences={"cat": ["A cat sat.", "My cat ran."]}, n=2))
    assert texts(page, "[aria-label=Quality] p") == ["Not measured"]
    assert texts(page, "#attention td.wide") == ["The word was forced into a sentence."]
    assert "leaves out 1." in texts(page, "#sentences p")[0]


def test_a_card_is_dark_on_light_by_day_and_light_on_dark_by_night(bank, anki, tab, tmp_path):
    export_bank(bank, tmp_path / "deck.apkg")
    anki.import_file(tmp_path / "deck.apkg")
    (card,) = anki.cards("calm")
    green = "(element, name) => Number(getComputedStyle(element)[name].match(/\\d+/g)[1])"
    for night, sign in ((False, 1), (True, -1)):
        tab.set_content(card_page(card.answer(), night=night))
        assert texts(tab, ".cloze") == ["harbour"]
        for text, ground in ((".sentence", ".sheet"), (".cloze", ".cloze")):
            ink, paper = (
                tab.eval_on_selector(text, green, "color"),
                tab.eval_on_selector(ground, green, "backgroundColor"),
            )
            assert sign * (paper - ink) > 120
