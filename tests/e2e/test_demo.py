from evaldesk.demo.faq_bot import FragmentBot, KeywordBot, load_articles
from evaldesk.demo.server import serving_bots
from evaldesk.ui.wizard.wizard import Wizard


def test_the_demo_evaluates_three_bots_for_real_and_opens_their_leaderboard(open_window):
    articles = load_articles()
    assert len(articles) >= 60
    with serving_bots() as url:
        analyst = open_window(demo_bot_url=url)
        analyst.wait(lambda: analyst.window.here.page == "experiment" and analyst.page.ranking)
    board = analyst.page.ranking.board
    bots = KeywordBot(articles), FragmentBot(articles), FragmentBot(articles, reads_answers=True)
    for run, bot in zip(board.runs, bots, strict=True):
        right = sum(bot.answer(article.question) == article.answer for article in articles)
        assert run.passed <= right <= run.passed + run.unsure
        assert (run.scored_by, 0 < run.unsure < 5) == (["answer_match"], True)
    assert analyst.column(analyst.page.leaderboard.table, "Rank") == ["=1", "=1", "3"]

    analyst.open_dataset(board.runs[0].dataset_id)
    analyst.command("evaluate")
    wizard = analyst.dialog(Wizard)
    connections = wizard.source.connection.box
    assert {run.name for run in board.runs} <= {connections.itemText(n) for n in range(connections.count())}
    analyst.click(wizard.cancel)
