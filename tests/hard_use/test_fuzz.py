from .fuzz import fuzz
from .processes import isolated


def test_spoilt_calls_give_a_right_answer_or_a_clear_error_and_never_a_crash():
    isolated(fuzz, 0, 6)
