"""Each method's loss against its paper's formula, worked out a second way."""

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import cross_entropy, one_hot
from torch.testing import assert_close

from sslcore.inductive.intrinsic.generative.gan import LATENT
from sslcore.inductive.intrinsic.perturbation.ladder import _climb
from sslcore.inductive.intrinsic.perturbation.vat import adversarial_direction
from sslcore.neural.device import isolated
from sslcore.neural.losses import mixing_plan
from tests.sslcore.deep.parts import CPU, scene


@pytest.fixture(autouse=True)
def _seeded():
    with isolated(CPU, 1):
        yield


def labelled(batch, call):
    """The labelled rows as the view with that number shows them."""
    return batch.source.rows[batch.labelled_rows] + call / 10


def view(batch, call, strong=False):
    return batch.plain() + call / 10 + strong


def supervised(student, batch, call):
    return cross_entropy(student.network(labelled(batch, call)), batch.labels)


def apart(p, q):
    return ((p - q) ** 2).sum() / len(p)


def gradient(loss, module):
    found = torch.autograd.grad(
        loss, [*module.parameters()], retain_graph=True, materialize_grads=True
    )
    return torch.cat([each.flatten() for each in found])


def assert_same_loss(found, expected, module):
    """The same gradient too, which shows what is held fixed."""
    assert_close(found, expected, atol=1e-4, rtol=1e-4)
    assert_close(gradient(found, module), gradient(expected, module), atol=1e-3, rtol=1e-3)


def repeating(function, *arguments):
    """Call it, and leave the random numbers that it drew to be drawn again."""
    with torch.random.fork_rng([]):
        return function(*arguments)


@pytest.mark.parametrize(("share", "weight"), [(0.05, 0), (0.35, 0.5), (0.9, 1)])
def test_pseudo_label_fits_its_own_best_class_with_a_rising_weight(share, weight):
    model, student, batch = scene("pseudo_label", share)
    own = -student.network(view(batch, 2)).softmax(1).amax(1).log().mean()
    expected = supervised(student, batch, 1) + weight * own
    assert_same_loss(model._loss(student, batch), expected, student.network)


def test_pi_model_draws_two_views_toward_each_other():
    model, student, batch = scene("pi_model", unlabelled_weight=50)
    first, second = (student.network(view(batch, call)).softmax(1) for call in (2, 3))
    expected = supervised(student, batch, 1) + 50 * apart(first, second)
    assert_same_loss(model._loss(student, batch), expected, student.network)


def test_temporal_ensembling_aims_at_the_corrected_average_of_earlier_passes():
    model, student, batch = scene("temporal_ensembling", unlabelled_weight=50, decay=0.6)
    first, _, third = (model._loss(student, batch) for _ in range(3))
    z1, z2, z3 = (student.network(view(batch, call)).softmax(1) for call in (2, 4, 6))
    target = (0.6 * 0.4 * z1 + 0.4 * z2).detach() / (1 - 0.6**2)

    assert_same_loss(first, supervised(student, batch, 1), student.network)
    assert_same_loss(third, supervised(student, batch, 5) + 50 * apart(z3, target), student.network)


@pytest.mark.parametrize(("share", "ramp"), [(0.15, np.exp(-1.25)), (0.3, 1), (1.0, 1)])
def test_mean_teacher_follows_the_averaged_network_once_the_labels_have_spoken(share, ramp):
    model, student, batch = scene("mean_teacher", share, unlabelled_weight=2)
    target = student.teacher(view(batch, 1)).softmax(1)
    consistency = apart(student.network(view(batch, 3, strong=True)).softmax(1), target)
    expected = supervised(student, batch, 2) + 2 * ramp * consistency
    assert_same_loss(model._loss(student, batch), expected, student.network)


def test_pseudo_ensemble_draws_a_thinned_child_toward_its_parent_at_every_layer():
    model, student, batch = scene("pseudo_ensemble", dropout=0.5, hidden_weight=2)
    found, n, hidden = repeating(model._loss, student, batch), len(batch.labels), 0
    parent, child = batch.plain(), torch.cat([labelled(batch, 1), view(batch, 2, strong=True)])
    for layer in student.network.body:
        parent, child = layer(parent).detach(), layer(child)
        ours, theirs = (rows / rows.norm(dim=1, keepdim=True) for rows in (child[n:], parent))
        hidden += apart(ours, theirs) / 2
        child = torch.dropout(child, 0.5, train=True)
    logits, target = student.network.head(child), student.network.head(parent).detach().softmax(1)
    expected = cross_entropy(logits[:n], batch.labels) + cross_entropy(logits[n:], target)
    assert_same_loss(found, expected + 2 * hidden, student.network)


def test_vats_direction_is_the_normal_of_a_linear_boundary():
    _, student, batch = scene("vat")
    student.network = torch.nn.Linear(6, 2)
    rows, normal = batch.plain(), student.network.weight.diff(dim=0)[0]
    direction = adversarial_direction(student, rows, student.guess(rows), torch.tensor(0.1))
    assert_close((direction @ normal).abs(), normal.norm().expand(16), atol=1e-3, rtol=0)


def test_vat_keeps_its_prediction_at_the_radius_in_that_direction():
    model, student, batch = scene("vat", radius=0.5, entropy_weight=0.2)
    found, rows = repeating(model._loss, student, batch), view(batch, 1)
    p, radius = student.guess(rows), 0.5 * rows.var(0, correction=0).sum().sqrt()
    moved = rows + radius * adversarial_direction(student, rows, p, 0.1 * radius)
    q = student.network(moved).softmax(1)
    smoothness = (p * (p / q).log() - 0.2 * q * q.log()).sum() / 16
    assert_same_loss(found, supervised(student, batch, 2) + smoothness, student.network)


def test_ict_predicts_the_mixture_of_the_teachers_predictions():
    model, student, batch = scene("ict", unlabelled_weight=2, alpha=0.5)
    found, rows = repeating(model._loss, student, batch), view(batch, 1)
    partners, shares = mixing_plan(16, 0.5, CPU)
    mixer = shares.diag() + (1 - shares)[:, None] * one_hot(partners)
    consistency = apart(
        student.network(mixer @ rows).softmax(1), mixer @ student.teacher(rows).softmax(1)
    )
    assert_same_loss(found, supervised(student, batch, 2) + 2 * consistency, student.network)


def test_mixmatch_mixes_labels_with_sharpened_averages_of_two_views():
    model, student, batch = scene("mixmatch", unlabelled_weight=2, temperature=0.5)
    found, views = repeating(model._loss, student, batch), [view(batch, 1), view(batch, 2)]
    guess = sum(student.guess(each) for each in views) ** 2
    guess /= guess.sum(1, keepdim=True)
    partners, shares = mixing_plan(40, model.alpha, CPU)
    mixer = shares.diag() + (1 - shares)[:, None] * one_hot(partners)
    logits = student.network(mixer @ torch.cat([labelled(batch, 3), *views]))
    targets = mixer @ torch.cat([one_hot(batch.labels, 3), guess, guess])
    expected = cross_entropy(logits[:8], targets[:8]) + 2 * apart(
        logits[8:].softmax(1), targets[8:]
    )
    assert_same_loss(found, expected, student.network)


def test_mixing_shares_are_a_folded_beta():
    partners, shares = mixing_plan(20_000, 1.0, CPU)
    assert len(partners.unique()) == 20_000
    assert_close(
        shares.quantile(torch.tensor([0, 0.5, 1])), torch.tensor([0.5, 0.75, 1]), atol=0.01, rtol=0
    )


def test_fixmatch_teaches_strong_views_the_confident_classes_of_weak_ones():
    model, student, batch = scene("fixmatch")
    confidence, guesses = student.guess(view(batch, 1)).max(1)
    model.threshold = confidence.median().item()
    sure = confidence >= model.threshold
    strong = student.network(view(batch, 3, strong=True))
    fixed = cross_entropy(strong[sure], guesses[sure], reduction="sum") / 16
    assert 0 < sure.sum() < 16
    assert_same_loss(
        model._loss(student, batch), supervised(student, batch, 2) + fixed, student.network
    )


@pytest.mark.parametrize(
    ("counts", "thresholds"),
    [([0, 40, 20, 0], [0.9, 0.3, 0]), ([40, 20, 0, 0], [0.3, 0, 0])],
    ids=["all rows used", "warming up"],
)
def test_flexmatch_lowers_the_thresholds_of_classes_that_lag(counts, thresholds):
    model, student, batch = scene("flexmatch", threshold=0.9)
    student.memory[:] = torch.arange(4).repeat_interleave(torch.tensor(counts))
    before, guesses = student.memory.clone(), torch.arange(16) % 3
    confidence = torch.tensor([0.29, 0.31, 0.89, 0.91]).repeat(4)
    trusted = model._trusted(student, batch, confidence, guesses)

    assert_close(trusted, confidence >= torch.tensor(thresholds)[guesses])
    before[3:16:4] = guesses[3::4] + 1
    assert_close(student.memory, before)


def test_the_autoencoder_restores_rows_without_labels_and_is_then_frozen():
    model, student, batch = scene("autoencoder", code_noise=0)
    denoising, classifying = (stage.loss(student, batch) for stage in model._stages())
    network = student.network
    restored = network.extras.decoder(network.body(view(batch, 1, strong=True)))

    assert_same_loss(denoising, apart(restored, batch.plain()) / 6, network)
    assert not gradient(classifying, network.body).any()
    assert gradient(classifying, network.head).any()


def test_pretraining_matches_views_without_labels_and_then_tunes_every_layer():
    model, student, batch = scene("pretraining", temperature=0.5)
    contrast, probing, tuning = (stage.loss(student, batch) for stage in model._stages())
    network = student.network
    views = torch.cat([view(batch, 1), view(batch, 2, strong=True)])
    points = network.extras.projection(network.body(views))
    odds = (torch.cosine_similarity(points[:, None], points, dim=2) / 0.5).exp()
    each = [-(odds[i, (i + 16) % 32] / (odds[i].sum() - odds[i, i])).log() for i in range(32)]

    assert_same_loss(contrast, sum(each) / 32, network)
    assert not gradient(probing, network.body).any()
    assert_same_loss(tuning, supervised(student, batch, 4), network)


def test_a_new_ladder_restores_nothing_so_each_layer_costs_its_clean_values():
    weights = {"input_weight": 2, "hidden_weight": 3, "output_weight": 5}
    model, student, batch = scene("ladder", **weights)
    student.train()
    whole = repeating(model._loss, student, batch)
    batch.source.augmentation.calls = 0
    rest = model.set_params(**dict.fromkeys(weights, 0))._loss(student, batch)
    # A normalised layer's mean square is 1.
    assert_close(whole - rest, 2 * view(batch, 1).square().mean() + 3 + 3 + 5, atol=0.01, rtol=0)


def test_a_ladder_that_copies_its_noisy_input_pays_the_noises_variance():
    model, student, batch = scene("ladder", noise=3, hidden_weight=0, output_weight=0)
    student.network.extras.denoisers[0].weights.data[9] = 1
    losses = [model.set_params(input_weight=1e4)._loss(student, batch).item() for _ in range(20)]
    assert np.mean(losses) / 1e4 == pytest.approx(9, rel=0.1)


def test_a_ladders_noisy_pass_adds_noise_to_every_layer():
    _, student, batch = scene("ladder")
    rungs = [*student.network.body, student.network.head]
    levels, _ = _climb(rungs, batch.source.rows.repeat(20, 1), 3)
    assert [level.var().item() for level in levels] == pytest.approx([1 + 9] * 4, rel=0.1)


@pytest.mark.parametrize(
    "name", ["pi_model", "temporal_ensembling", "pseudo_ensemble", "vat", "ict", "mixmatch", "vae"]
)
def test_the_unlabelled_term_is_ramped_up(name):
    def loss(share):
        model, student, batch = scene(name, share)
        with isolated(CPU, 2):
            model._loss(student, batch)  # Temporal ensembling needs an earlier pass.
            return model._loss(student, batch).item()

    start, middle, end = map(loss, (0.0, 0.3 if name == "mixmatch" else 0.15, 1.0))
    expected = (np.exp(-1.25) - np.exp(-5)) / (1 - np.exp(-5))
    assert (middle - start) / (end - start) == pytest.approx(expected, rel=0.02)


def test_a_ladders_lowest_layer_is_restored_through_all_those_above():
    model, student, batch = scene("ladder", hidden_weight=0, output_weight=0)
    for denoiser in student.network.extras.denoisers:
        denoiser.weights.data.normal_()
    loss = model._loss(student, batch)
    assert all(gradient(loss, descent).any() for descent in student.network.extras.descents)


def test_the_gans_classifier_spots_fakes_and_its_generator_only_matches_features():
    model, student, batch = scene("gan", unlabelled_weight=2)
    found, gan = repeating(model._loss, student, batch), student.network
    real, fake = view(batch, 2), gan.extras.generator(torch.randn(16, LATENT))
    real_odds, fake_odds = (gan(rows).double().exp().sum(1) for rows in (real, fake))
    telling = -((real_odds / (1 + real_odds)).log() + (1 / (1 + fake_odds)).log()).mean().float()
    classifying = supervised(student, batch, 1) + 2 * telling
    matching = (gan.body(fake).mean(0) - gan.body(real).mean(0)).square().mean()

    assert_close(found, classifying + matching)
    assert_close(gradient(found, gan.body), gradient(classifying, gan.body), atol=1e-4, rtol=1e-3)
    assert_close(gradient(found, gan.extras), gradient(matching, gan.extras))


def test_the_vaes_cost_is_the_negative_evidence_bound():
    model, student, batch = scene("vae")
    rows, classes, parts = batch.plain(), torch.arange(16) % 3, student.network.extras.generative
    found, labels = (
        repeating(model._cost, student, rows, classes[:, None]),
        one_hot(classes).float(),
    )
    hidden = (parts.from_row(rows) + parts.from_class(labels)).relu()
    mean, log_variance = parts.to_style(hidden).chunk(2, 1)
    style = Normal(mean, log_variance.exp().sqrt())
    restored = parts.decoder(torch.cat([style.rsample(), labels], 1))
    expected = (restored - rows).square().sum(1) + kl_divergence(style, Normal(0, 1)).sum(1)
    assert_close(found[:, 0], expected)


def test_the_vae_sums_an_unlabelled_rows_bound_over_its_classes():
    model, student, batch = scene("vae", unlabelled_weight=0.5)
    costs = torch.tensor([1.0, 5, 2])
    model._cost = lambda student, rows, classes: costs[classes]
    q = student.network(view(batch, 2)).softmax(1)
    bound = costs[batch.labels].mean() + (q @ costs + (q * q.log()).sum(1)).mean()
    expected = supervised(student, batch, 1) + 0.5 * bound
    assert_same_loss(model._loss(student, batch), expected, student.network)
