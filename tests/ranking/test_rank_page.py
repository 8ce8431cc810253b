import pytest
from browser import open_page

import ontosim
from ontosim import plots

MARKUP = "</script><img src=x>$title"


def test_report_has_a_proportional_bar_for_each_finding(tmp_path, load_hpoa):
    profiles = {MARKUP: "lens=90%, valve=90%, teeth=90%", "other": "retina=90%, rhythm=90%", "third": "palate"}
    queries = {"first": ["lens", "rhythm"], MARKUP: ["palate"]}
    ranking = ontosim.rank(queries, load_hpoa(profiles), excluded={"first": "valve"}, explain=True)
    plots.save_page(plots.rank_page(ranking), tmp_path / "report.html")
    scores = [row["concept_score"] for row in ranking if row["query_id"] == "first" and row["finding"] == "observed"]
    with open_page(tmp_path / "report.html") as page:
        text = page.inner_text("body")
        assert all(
            part in text for part in ("not a diagnosis", "hp.obo", "diseases.hpoa", "Examine next: teeth", MARKUP)
        )
        assert page.locator(".bar").count() == 3 * 3
        bars = page.locator(".finding", has_not_text="Excluded").locator(".bar")
        widths = bars.evaluate_all("bars => bars.map(bar => bar.getBoundingClientRect().width)")
        assert [width / max(widths) for width in widths] == pytest.approx(
            [abs(score) / max(map(abs, scores)) for score in scores], abs=0.01
        )
        page.fill("#search", "third")
        page.click("#queries button:visible")
        page.wait_for_selector("h3 >> text=1. third")
        assert page.inner_text("#query") == MARKUP
        assert page.locator("img").count() == 0


def test_report_requires_the_rows_of_each_finding(load_hpoa):
    with pytest.raises(ontosim.OptionError, match="explain=True"):
        plots.rank_page(ontosim.rank("lens", load_hpoa({"a": "lens"})))
