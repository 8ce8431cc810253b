import json
from itertools import combinations

import pytest
from browser import open_page

import ontosim
from ontosim import plots
from ontosim.clustering.interface import cluster
from ontosim.plots.pages import encode_embedded_json

MARKUP = "</script><!-- <img src=x> <i>$title</i>"
BRANCHES = {"animal": ["cat", "dog", "hen", "cow"], MARKUP: ["oak", "elm"]}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("page")
    terms = []
    for top, (label, leaves) in enumerate(BRANCHES.items()):
        escaped = label.replace("!", "\\!")
        terms.append(f"id: Z:{top}\nname: {escaped}")
        terms += [f"id: Z:{leaf}\nname: {leaf}\nis_a: Z:{top}" for leaf in leaves]
    terms[1] += '\nsynonym: "house feline" EXACT []'
    (directory / "z.obo").write_text("".join(f"[Term]\n{term}\n\n" for term in terms))
    clustering = cluster(ontosim.load(directory / "z.obo"), k=2, measure="lin")
    plots.save_page(plots.cluster_page(clustering), directory / "z.html")
    return directory / "z.html"


def get_list_labels(page):
    return [text.split("\n")[0] for text in page.locator("#list button").all_inner_texts()]


def get_breadcrumbs(page):
    return page.locator("#breadcrumbs button").all_inner_texts()


def get_canvas_position(page, label):
    """Return the center of the label or tile on the canvas."""
    x, y, width, height = page.evaluate("label => targets.find(t => t[4].label === label).slice(0, 4)", label)
    return {"x": x + width / 2, "y": y + height / 2}


def test_embedded_json_cannot_close_script_element():
    assert "<" not in encode_embedded_json([MARKUP])
    assert json.loads(encode_embedded_json([MARKUP])) == [MARKUP]


def test_hover_and_drill_down_in_each_view(path):
    with open_page(path) as page:
        for view in ("Map", "Dendrogram", "Treemap"):
            page.get_by_role("button", name=view, exact=True).click()
            assert get_list_labels(page) == ["animal", MARKUP]
            page.hover("canvas", position=get_canvas_position(page, MARKUP))
            assert page.inner_text("#tooltip") == f"{MARKUP}\n3 concepts"
            page.click("canvas", position=get_canvas_position(page, MARKUP))
            assert get_breadcrumbs(page) == ["All", MARKUP]
            assert sorted(get_list_labels(page)) == [MARKUP, "elm", "oak"]
            page.hover("canvas", position=get_canvas_position(page, MARKUP))
            assert "Z:1 " in page.inner_text("#tooltip")
            assert page.locator("img, i").count() == 0
            page.keyboard.press("Escape")
            assert get_breadcrumbs(page) == ["All"]


def test_search_navigates_to_concept(path):
    with open_page(path) as page:
        for query, expected in [("<img", [MARKUP]), ("yak", []), ("z:c", ["cat", "cow"]), (" HEN", ["hen"])]:
            page.fill("#search", query)
            assert get_list_labels(page) == expected
        assert page.inner_text("#status") == "1 concept found"
        page.click("#list button")
        assert get_breadcrumbs(page) == ["All", "animal"]
        page.fill("#search", "")
        assert sorted(get_list_labels(page)) == ["animal", "cat", "cow", "dog", "hen"]


def test_search_finds_synonyms_and_id_forms_and_ends_at_a_breadcrumb(path):
    with open_page(path) as page:
        for query in ("felines", "Z_cat", "http://purl.obolibrary.org/obo/Z_cat"):
            page.fill("#search", query)
            assert get_list_labels(page) == ["cat"]
        page.click("#list button")
        page.click("#breadcrumbs button")
        assert get_list_labels(page) == ["animal", MARKUP]


def test_view_and_members_are_saved(path):
    with open_page(path) as page:
        page.click("#list button")
        with page.expect_download() as download:
            page.click("#save-members")
        rows = [line.split("\t") for line in download.value.path().read_text().splitlines()]
        assert rows[0][:4] == ["concept_id", "concept_label", "cluster", "cluster_name"]
        assert sorted(row[1:4] for row in rows[1:]) == [
            [x, "1", "animal"] for x in ("animal", "cat", "cow", "dog", "hen")
        ]
        with page.expect_download() as download:
            page.click("#save-view")
        assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_back_and_reload_restore_the_view(path):
    with open_page(path) as page:
        page.click("#list button")
        page.get_by_role("button", name="Treemap", exact=True).click()
        page.reload()
        assert (get_breadcrumbs(page), page.inner_text("[aria-pressed=true]")) == (["All", "animal"], "Treemap")
        page.go_back()
        page.get_by_role("button", name="Map", exact=True, pressed=True).wait_for()
        assert get_breadcrumbs(page) == ["All", "animal"]


def test_every_hpo_cluster_has_a_label_of_its_own(shared_data, tmp_path):
    clustering = cluster(ontosim.load(shared_data / "hpo/hp.obo.gz"))
    plots.save_page(plots.cluster_page(clustering), tmp_path / "hp.html")
    with open_page(tmp_path / "hp.html") as page:
        boxes = page.evaluate("targets.map((target) => target.slice(0, 4))")
        assert len(boxes) == len(clustering.representatives)
        for (x, y, w, h), (a, b, c, d) in combinations(boxes, 2):
            assert x > a + c or a > x + w or y > b + d or b > y + h
        assert not page.evaluate("groups.some((group) => group.label === group.parent?.label)")
