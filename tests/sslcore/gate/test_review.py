import numpy as np
import pytest

from sslcore.gate.frozen import UNCLEAR, Frozen
from sslcore.gate.review import Evidence, review
from sslcore.simulation import play_audit
from tests.batches import freeze, with_errors, wrong_certificate


def right(items):
    return dict.fromkeys(np.asarray(items).tolist(), 0)


def audit(frozen, answers_left=None):
    asked = []
    return play_audit(frozen, lambda item: asked.append(item) or 0, answers_left), asked


def test_a_perfect_batch_passes_in_under_a_hundred_answers():
    result, asked = audit(freeze(with_errors(5000, 0), error=0.002))
    assert result.stage == "passed"
    assert 59 <= len(asked) < 100
    assert result.findings["accuracy_at_least"] >= 0.95


def test_a_bad_batch_is_given_up_early_with_a_reason():
    result, asked = audit(freeze(with_errors(5000, 750)))
    assert result.stage == "failed"
    assert len(asked) < 100
    assert "audited labels were wrong" in result.why


def test_draws_count_only_up_to_the_first_one_without_an_answer():
    frozen = freeze(with_errors(5000, 0))
    blind = right(np.delete(frozen.audit_order[:400], 5))
    result = review(frozen, Evidence(blind, blind))
    assert (result.stage, result.findings["draws"]) == ("asking", 5)
    assert result.ask[0] == (frozen.audit_order[5], "audit")


def test_an_answer_that_was_not_blind_is_no_evidence_and_is_asked_again():
    frozen = freeze(with_errors(5000, 0))
    result = review(frozen, Evidence({}, right(frozen.audit_order[:400])))
    assert result.findings["draws"] == 0
    assert result.findings["accepted"] == 4600
    assert result.ask[0][0] == frozen.audit_order[0]


def test_cant_tell_and_a_draw_that_everyone_skipped_are_errors():
    frozen = freeze(with_errors(5000, 0))
    first, second, *rest = frozen.audit_order[:10].tolist()
    blind = right(rest) | {first: UNCLEAR}
    result = review(frozen, Evidence(blind, blind, abandoned=[second]))
    assert (result.findings["draws"], result.findings["errors"]) == (10, 2)
    assert result.findings["errors_known"] == 1
    assert result.ask[0][0] == second


def test_a_wrong_item_weighs_as_much_as_its_duplicates():
    rows = np.r_[1000, np.ones(4000, int)]
    frozen = freeze(with_errors(4001, 1), rows=rows)
    blind = right(frozen.audit_order[:200])
    findings = review(frozen, Evidence(blind, blind)).findings
    assert findings["errors"] == pytest.approx(0.2 * findings["draws"], rel=0.4)
    assert findings["errors_known"] == 1000


def test_an_item_is_asked_about_once_however_many_of_its_rows_are_drawn():
    _, asked = audit(freeze(with_errors(400, 0), rows=np.full(400, 10)))
    assert len(asked) == len(set(asked))


def test_a_candidate_that_wins_the_duel_keeps_its_labels():
    result, _ = audit(freeze(with_errors(5000, 0), baseline=with_errors(5000, 500)))
    assert (result.stage, result.verdict) == ("passed", "candidate")
    assert not result.batch.labels.any()


def test_the_baselines_labels_stand_where_the_candidate_does_not_win():
    result, _ = audit(freeze(with_errors(5000, 500), baseline=with_errors(5000, 0)))
    assert (result.stage, result.verdict) == ("passed", "baseline")
    assert not result.batch.labels.any()


def test_disputed_rows_stay_open_where_neither_model_is_good_on_them():
    result, _ = audit(freeze(with_errors(5000, 500), baseline=2 * with_errors(5000, 500)))
    assert (result.stage, result.verdict) == ("passed", "open")
    assert not result.batch.covered[:500].any() and result.batch.covered[500:].all()


def test_a_pass_has_slack_and_asks_further_draws_once_that_is_used_up():
    frozen = freeze(with_errors(5000, 0))
    passed, asked = audit(frozen)
    others = np.setdiff1d(frozen.items, asked)

    def after_bulk_labels(count):
        evidence = Evidence(right(asked), [*asked, *others[:count]])
        return review(frozen, evidence, verdict=passed.verdict, passed_before=True)

    assert after_bulk_labels(30).stage == "passed"
    later = after_bulk_labels(1000)
    assert later.stage == "asking"
    assert later.ask[0] == (frozen.audit_order[len(asked)], "audit")


def test_errors_in_further_draws_never_renew_a_certificate():
    frozen = freeze(with_errors(5000, 0))
    passed, asked = audit(frozen)
    blind = right(asked) | dict.fromkeys(frozen.audit_order[len(asked) :][:60].tolist(), 1)
    evidence = Evidence(blind, {*blind, *range(500)})
    assert review(frozen, evidence, verdict=passed.verdict, passed_before=True).stage == "failed"


def test_doubtful_items_are_checked_when_that_is_cheaper_than_more_draws():
    error = np.where(np.arange(3000) < 200, 0.5, 0.002)
    result, asked = audit(freeze(with_errors(3000, 110), error=error))
    assert result.stage == "passed"
    assert len(asked) > result.findings["draws"] + 20
    assert 110 - result.findings["errors_known"] <= 0.05 * result.findings["accepted"]


def test_an_audit_never_spends_more_than_the_budget():
    result, asked = audit(freeze(with_errors(5000, 50)), answers_left=40)
    assert result.stage == "failed" and "budget" in result.why
    assert len(asked) <= 40


def test_a_frozen_batch_is_stored_and_read_back_whole():
    frozen = freeze(with_errors(50, 5), baseline=with_errors(50, 9), target=0.9, attempt=2)
    np.testing.assert_equal(vars(Frozen.from_bytes(frozen.to_bytes())), vars(frozen))


def test_the_promise_holds_with_retries_skips_late_answers_duplicates_and_bulk_labels():
    assert sum(map(wrong_certificate, range(20))) <= 1
