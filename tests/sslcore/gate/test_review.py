from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from sslcore.gate.cost import AuditCost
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
    frozen = freeze(with_errors(3000, 110), error=error)
    blind = right(frozen.audit_order[:400])
    before = review(frozen, Evidence(blind, blind))
    checks = [item for item, reason in before.ask if reason == "uncertain"]
    assert before.stage == "asking" and checks and max(checks) < 200
    blind |= right(range(200))
    after = review(frozen, Evidence(blind, blind))
    assert (after.stage, after.findings["errors_known"]) == ("passed", 110)


def test_an_audit_never_spends_more_than_the_budget():
    result, asked = audit(freeze(with_errors(5000, 50)), answers_left=40)
    assert result.stage == "failed" and "budget" in result.why
    assert len(asked) <= 40


def test_a_frozen_batch_is_stored_and_read_back_whole():
    frozen = freeze(
        with_errors(50, 5), baseline=with_errors(50, 9), target=0.9, risks=[0.03, 0.0125]
    )
    np.testing.assert_equal(vars(Frozen.from_bytes(frozen.to_bytes())), vars(frozen))


def test_the_promise_holds_with_retries_skips_late_answers_duplicates_and_bulk_labels():
    assert sum(map(wrong_certificate, range(20))) <= 1


def test_merging_classes_does_not_cover_disputed_rows_that_stayed_open():
    frozen = freeze(with_errors(5000, 500), baseline=2 * with_errors(5000, 500))
    passed, asked = audit(frozen)
    merged = replace(frozen, baseline=frozen.candidate)
    later = review(merged, Evidence(right(asked), asked), verdict="open", passed_before=True)
    assert (later.stage, later.findings["accepted"]) == ("passed", passed.findings["accepted"])


def test_an_undone_answer_reopens_the_duel_that_it_won():
    frozen = freeze(with_errors(5000, 0), baseline=with_errors(5000, 500))
    _, (first, *rest) = audit(frozen)
    later = review(frozen, Evidence(right(rest), rest), verdict="candidate", passed_before=True)
    assert (later.stage, later.ask[0]) == ("asking", (first, "duel"))


def test_a_few_rows_left_of_a_certificate_are_reopened_rather_than_audited():
    frozen = freeze(with_errors(5000, 0))
    passed, asked = audit(frozen)
    evidence = Evidence(right(asked), {*asked, *range(4990)})
    assert review(frozen, evidence, verdict=passed.verdict, passed_before=True).stage == "failed"


def test_a_batch_without_some_items_keeps_the_order_of_the_others():
    frozen = freeze(with_errors(50, 0), baseline=with_errors(50, 20))
    fewer = frozen.without(range(0, 50, 3))
    for order in ("duel_order", "audit_order"):
        before, after = (each.items[getattr(each, order)] for each in (frozen, fewer))
        assert after.tolist() == [item for item in before if item % 3]


@pytest.mark.parametrize("draws", [60, 85, 200, 600])
def test_the_plan_knows_how_many_errors_an_audit_of_fixed_length_may_find(draws):
    frozen = replace(freeze(with_errors(20_000, 0)), horizon=draws)
    rate = AuditCost(0.05, frozen.risk, fixed_length=True).passing_rate(20_000, draws)

    def passes(errors):
        blind = {item: int(at < errors) for at, item in enumerate(frozen.audit_order[:draws])}
        return review(frozen, Evidence(blind, blind)).stage == "passed"

    most = sum(map(passes, range(30))) - 1
    assert max(round(float(rate) * draws), -1) == pytest.approx(most, abs=1 if draws > 100 else 0)


def test_a_planned_audit_of_half_a_small_batch_reaches_its_test():
    frozen = freeze(with_errors(300, 3), baseline=np.r_[with_errors(285, 3), np.full(15, 2)])
    result, _ = audit(replace(frozen, horizon=150))
    assert result.stage == "passed" or result.findings["draws"] >= 150


def test_the_answers_needed_are_never_far_fewer_than_a_run_without_errors_takes():
    batches = [freeze(with_errors(8000, 270), error=0.005, seed=seed) for seed in range(3)]
    forecasts = 0
    for frozen, draws in product(batches, range(600, 2500, 50)):
        order = frozen.audit_order
        said = right(order[:draws].tolist())
        result = review(frozen, Evidence(said, said))
        if result.stage != "asking" or result.findings["answers_needed"] >= 100:
            continue
        more = order[draws : draws + 3 * result.findings["answers_needed"] + 3]
        said |= {int(at): int(at < 270) for at in more}
        assert review(frozen, Evidence(said, said)).stage == "passed"
        forecasts += 1
    assert forecasts
