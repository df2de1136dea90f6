from evaldesk.demo.faq_bot import FragmentBot, KeywordBot, load_articles
from evaldesk.demo.server import serving_bots
from evaldesk.ui.wizard.wizard import Wizard


def test_the_demo_evaluates_both_bots_for_real_and_opens_the_comparison(open_window):
    articles = load_articles()
    assert len(articles) >= 60
    with serving_bots() as url:
        analyst = open_window(demo_bot_url=url)
        analyst.wait(lambda: analyst.window.here.page == "run" and analyst.page.compare.comparison)
    comparison = analyst.page.compare.comparison
    for run, bot in ((comparison.a, KeywordBot(articles)), (comparison.b, FragmentBot(articles))):
        right = sum(bot.answer(article.question) == article.answer for article in articles)
        assert run.passed <= right <= run.passed + run.unsure
        assert (run.scored_by, 0 < run.unsure < 5) == (["answer_match"], True)
    assert comparison.result.conclusion == "better"
    assert comparison.result.pass_to_fail
    assert comparison.result.fail_to_pass


def test_the_demos_bots_can_be_evaluated_again(open_window):
    with serving_bots() as url:
        analyst = open_window(demo_bot_url=url)
        analyst.wait(lambda: analyst.window.here.page == "run")
        analyst.open_dataset(next(iter(analyst.window.backend.datasets)))
        analyst.command("evaluate")
        wizard = analyst.dialog(Wizard)
        connections = wizard.source.connection.box
        assert {"v1 whole words", "v2 word pieces"} <= {connections.itemText(n) for n in range(connections.count())}
        analyst.click(wizard.cancel)
