from evaldesk.ui.widgets.dialogs import ConfirmKind, Question


def test_an_ordinary_question_is_confirmed_by_default(qtbot):
    question = Question(None, "Save?", "", "Save")
    qtbot.addWidget(question)
    assert question.confirm.isDefault()
    assert question.focusWidget() is question.confirm


def test_a_stray_key_cannot_confirm_a_destructive_question(qtbot):
    question = Question(None, "Delete?", "", "Delete", ConfirmKind.DESTRUCTIVE)
    qtbot.addWidget(question)
    assert not question.confirm.isDefault()
    assert question.focusWidget() is question.cancel
