import pytest
from browser import open_page

import ontosim
from ontosim import Alignment, plots
from ontosim.ontology.mappings import CURATED, Mapping

MARKUP = '=1 </script><img src=x> <i>"$title"</i>'
OBO = "http://purl.obolibrary.org/obo/"


def make_ontology(directory, prefix, labels):
    terms = (
        f"[Term]\nid: {prefix}:{n}\nname: {label}\n" + (f"is_a: {prefix}:0\n" if n else "")
        for n, label in enumerate(labels)
    )
    (directory / f"{prefix}.obo").write_text("\n".join(terms))
    return ontosim.load(directory / f"{prefix}.obo")


def make_mapping(a, b, confidence=None, **fields):
    return Mapping(f"{OBO}A_{a}", f"{OBO}B_{b}", confidence=confidence, **fields)


def save_review_page(directory, alignment, known=None):
    plots.save_page(plots.review_page(alignment, known), directory / "review.html")
    return directory / "review.html"


def get_row_labels(page):
    return page.locator("#rows b").all_text_contents()


def download_decisions(page, directory):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(directory / "decisions.tsv")
    return ontosim.load_alignment(directory / "decisions.tsv")


@pytest.fixture
def alignment(tmp_path):
    return Alignment(
        [make_mapping(0, 0, 0.9), make_mapping(1, 1, 0.7, reason=MARKUP), make_mapping(2, 2, 0.8)],
        make_ontology(tmp_path, "A", ["animal", MARKUP, "cat", "hen", "bat"]),
        make_ontology(tmp_path, "B", ["beast", "hound", "feline", "chicken", "club"]),
        method=MARKUP,
        removed=[make_mapping(4, 4, 0.9, reason="they are disjoint")],
        runners_up=[make_mapping(1, 2, 0.6, reason="a weak rival")],
        evidence={make_mapping(1, 1).pair: {"names": 0.75, MARKUP: -0.05}},
    )


def test_context_search_and_filters(alignment, tmp_path):
    with open_page(save_review_page(tmp_path, alignment)) as page:
        assert get_row_labels(page) == [MARKUP, "cat", "animal"]
        assert page.locator(".card h3").all_text_contents() == [MARKUP, "hound"]
        assert page.locator(".card mark").all_text_contents() == ["animal", "beast"]
        assert page.locator(".evidence dt").all_text_contents() == ["names", MARKUP]
        assert "a weak rival" in page.inner_text("table")
        assert page.locator("img, i").count() == 0
        page.fill("#search", "FELI")
        assert get_row_labels(page) == ["cat"]
        page.fill("#search", "")
        page.fill("#min-confidence", "0.8")
        assert get_row_labels(page) == ["cat", "animal"]
        page.fill("#min-confidence", "")
        page.get_by_role("button", name="Removed (1)").click()
        assert "they are disjoint" in page.inner_text("#detail")
        page.get_by_role("button", name="Unmatched in target (2)").click()
        assert get_row_labels(page) == ["club", "chicken"]


def test_decisions_persist_and_constrain_next_match(alignment, tmp_path):
    known = Alignment([make_mapping(4, 1, is_negated=True)])
    with open_page(save_review_page(tmp_path, alignment, known)) as page:
        page.locator("tr", has_text="weak rival").get_by_role("button", name="Accept").click()
        for key in "rar":
            page.keyboard.press(key)
        page.keyboard.press("u")
        page.select_option("#decision", "")
        assert get_row_labels(page) == ["animal"]
        page.get_by_role("button", name="Unmatched in source").click()
        page.fill("#search", "hen")
        page.fill("#partner", "chick")
        page.get_by_role("button", name="Accept", exact=True).click()
        page.reload()
        assert page.inner_text("#progress") == "3 accepted, 2 rejected"
        decisions = download_decisions(page, tmp_path)
    accepted, rejected = ({m.pair for m in decisions.mappings if m.is_negated == flag} for flag in (False, True))
    assert accepted == {make_mapping(1, 2).pair, make_mapping(2, 2).pair, make_mapping(3, 3).pair}
    assert rejected == {make_mapping(1, 1).pair, make_mapping(4, 1).pair}
    assert set(decisions["mapping_justification"]) == {CURATED}
    assert decisions["subject_label"][0] == MARKUP
    assert "\t=1" not in (tmp_path / "decisions.tsv").read_text().replace('"', "")
    rerun = ontosim.match(alignment.source, alignment.target, known=tmp_path / "decisions.tsv")
    equivalences = {m.pair for m in rerun.mappings if m.is_equivalence}
    assert accepted <= equivalences
    assert not rejected & equivalences


def test_long_list_renders_only_visible_rows(tmp_path):
    size = 3000
    sides = (make_ontology(tmp_path, prefix, [f"term {n}" for n in range(size)]) for prefix in "AB")
    with open_page(
        save_review_page(tmp_path, Alignment([make_mapping(n, n, n / size) for n in range(size)], *sides))
    ) as page:
        page.evaluate("getById('list').scrollTop = 1e9")
        page.get_by_text("= term 2999").click()
        assert len(get_row_labels(page)) < 20
        page.on("dialog", lambda dialog: dialog.accept())
        page.click("#accept-all")
        assert len(download_decisions(page, tmp_path)) == size


def get_progress(page):
    return page.inner_text("#progress")


def test_two_tabs_keep_each_others_decisions(alignment, tmp_path):
    with open_page(save_review_page(tmp_path, alignment)) as first:
        second = first.context.new_page()
        second.goto(first.url)
        first.keyboard.type("aa")
        second.wait_for_function("() => getById('progress').textContent.startsWith('2 accepted')")
        second.keyboard.type("jjr")
        first.wait_for_function("() => getById('progress').textContent.endsWith('1 rejected')")
        first.reload()
        assert get_progress(first) == "2 accepted, 1 rejected"


def test_decisions_survive_a_rerun_with_other_results(tmp_path):
    sides = ontosim.load("example:clinic"), ontosim.load("example:health")
    with open_page(save_review_page(tmp_path, ontosim.match(*sides))) as page:
        page.keyboard.type("aar")
        before = download_decisions(page, tmp_path).mappings
        save_review_page(tmp_path, ontosim.match(*sides, threshold=0.97))
        page.reload()
        assert get_progress(page) == "2 accepted, 1 rejected"
        assert sorted(download_decisions(page, tmp_path).mappings) == sorted(before)
        # A later decision in the known mappings overrides the stored one.
        save_review_page(
            tmp_path,
            ontosim.match(*sides, known=Alignment(m._replace(is_negated=True) for m in before if not m.is_negated)),
        )
        page.reload()
        assert get_progress(page) == "0 accepted, 3 rejected"


def test_accepted_runner_up_replaces_the_original(alignment, tmp_path):
    with open_page(save_review_page(tmp_path, alignment)) as page:
        page.locator("tr", has_text="weak rival").get_by_role("button", name="= feline").click()
        assert "would replace cat = feline" in page.inner_text("#detail")
        page.keyboard.press("a")
        assert page.locator("#rows .replaced b").all_text_contents() == [MARKUP, "cat"]
        page.keyboard.press("j")
        assert page.inner_text("#detail h2") == "cat = feline"
        page.on("dialog", lambda dialog: dialog.accept())
        page.click("#accept-all")
        accepted = {m.pair for m in download_decisions(page, tmp_path).mappings if not m.is_negated}
    assert accepted == {make_mapping(0, 0).pair, make_mapping(1, 2).pair}


def test_undo_reverts_the_last_decisions(alignment, tmp_path):
    with open_page(save_review_page(tmp_path, alignment)) as page:
        page.keyboard.type("aru")
        assert (get_progress(page), page.inner_text("#detail h2")) == ("1 accepted, 0 rejected", "cat = feline")
        page.keyboard.press("u")
        page.reload()
        assert get_progress(page) == "0 accepted, 0 rejected"


def test_search_offers_only_the_same_kind_and_evidence_is_described(tmp_path):
    with open_page(save_review_page(tmp_path, ontosim.match("example:clinic", "example:health"))) as page:
        page.fill("#search", "womb")
        assert page.locator(".evidence dt").first.inner_text() == "Similar names"
        page.fill("#partner", "performs")
        assert page.locator("#partner + div tr").count() == 0
        page.get_by_role("button", name="Unmatched in source").click()
        page.fill("#search", "carries out")
        page.fill("#partner", "performs")
        assert page.locator("#partner + div tr").count() == 1


def test_grounding_decisions_constrain_the_next_run(tmp_path):
    health, texts = ontosim.load("example:health"), ["=dentists", "Dentist", "zzzz"]
    with open_page(save_review_page(tmp_path, ontosim.ground(texts, health, k=3))) as page:
        page.fill("#search", "=dent")
        page.get_by_role("button", name="Reject").first.click()
        page.get_by_role("button", name="No candidate (1)").click()
        page.fill("#search", "")
        page.fill("#partner", "uterus")
        page.get_by_role("button", name="Accept", exact=True).click()
        download_decisions(page, tmp_path)
        rerun = ontosim.ground(texts, health, known=tmp_path / "decisions.tsv")
        page.evaluate("localStorage.clear()")
        save_review_page(tmp_path, rerun, tmp_path / "decisions.tsv")
        page.reload()
        assert get_progress(page) == "1 accepted, 1 rejected"
    assert rerun["concept_label"][0] != "Dentist"
    assert rerun["concept_label"][1:] == ["Dentist", "Uterus"]
