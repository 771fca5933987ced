from dataclasses import replace

import numpy as np
import pytest
import torch

import contactlib as cl
from contactlib.experiments.ensemble import composition, score_variants, two_folds
from contactlib.genetic.evolution import Evolution, evolve, fitness, next_generation, transform
from contactlib.genetic.profile_centres import LabelledChain, balanced_samples, mean_centres, pair_vectors
from contactlib.prediction.checkpoints import save_ensemble

RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def chains(small_chains):
    return [LabelledChain.of(protein.alignment, protein.structure) for protein in small_chains[:10]]


@pytest.fixture(scope="module")
def ensemble(chains):
    return cl.train_ensemble(chains, 3, 200, Evolution(population=20, max_generations=5), progress=False)


def squared_distances(vectors, centres, chromosome):
    return np.square(transform(vectors, chromosome)[:, None] - transform(centres, chromosome)).sum(2).T


def test_the_papers_example_gives_four_values():
    x = np.array([1.0, 2, 4, 8, 16, 32, 64, 128])
    np.testing.assert_allclose(transform(x, "cbbabcca"), np.array([1, 2 + 4, 16, 32 + 64]) / 119)


def test_a_pair_is_three_windows_of_the_profile(chains, small_chains):
    profile = cl.profile(small_chains[0].alignment)
    (vector,) = pair_vectors(chains[0].windows, np.array([2]), np.array([33]))
    np.testing.assert_array_equal(
        vector, np.vstack([np.zeros((2, 20)), profile[:7], profile[15:20], profile[29:38]]).ravel()
    )


def test_centres_are_class_means(chains):
    expected = [pair_vectors(chains[0].windows, *pairs).mean(0) for pairs in chains[0].pairs]
    np.testing.assert_allclose(chains[0].centres(), expected, atol=1e-5)


def test_samples_are_balanced_and_share_no_negative(chains):
    samples = list(balanced_samples(chains, 4, 300, 0))
    assert all(len(negatives) == len(positives) == 300 for negatives, positives in samples)
    assert len(np.unique(np.vstack([negatives for negatives, _ in samples]), axis=0)) == 1_200


def test_the_populations_fitness_is_nearest_centre_counting(chains):
    (negatives, positives), centres = next(balanced_samples(chains, 1, 300, 0)), mean_centres(chains)
    population = RANDOM.integers(3, size=(6, 460), dtype=np.int8)
    expected = [
        sum(
            (squared_distances(x, centres, genes).argmin(0) == label).sum()
            for label, x in enumerate((negatives, positives))
        )
        for genes in population
    ]
    np.testing.assert_allclose(
        fitness(*map(torch.from_numpy, (population, negatives, positives, centres))), expected, atol=1
    )


def test_evolution_gains_never_loses_and_stops_when_it_stalls(chains):
    _, history = evolve(
        *next(balanced_samples(chains, 1, 300, 0)), mean_centres(chains), Evolution(population=40, patience=8)
    )
    assert history == sorted(history) and history[-1] > history[0] and history[-9] == history[-1] > history[-10]


def test_the_best_are_kept_and_mutation_has_its_rate():
    population = np.zeros((150, 460), np.int8)
    bred = next_generation(population, np.arange(150.0), Evolution(), RANDOM)
    assert (
        bred.shape == population.shape
        and not bred[:8].any()
        and (bred[8:] != 0).mean() == pytest.approx(0.01, abs=0.002)
    )


def test_whole_maps_match_pair_by_pair_distances(ensemble, chains):
    i, j = chains[0].pairs[1]
    vectors, (distances, margins) = pair_vectors(chains[0].windows, i, j), ensemble.measure(chains[0].windows)
    first, second = (squared_distances(vectors, ensemble.centres, genes) for genes in ensemble.chromosomes[1])
    np.testing.assert_allclose(distances[1, i, j], np.sqrt(second[1]), atol=1e-5)
    np.testing.assert_allclose(margins[1, i, j], first[0] - first[1] + second[0] - second[1], atol=1e-6)


def test_both_voting_rules(ensemble, protein, tmp_path):
    majority, anyone = (replace(ensemble, voting=rule).scores(protein.alignment) > 0 for rule in ("majority", "any"))
    assert majority.sum() < anyone.sum() and (anyone >= majority).all()
    save_ensemble(tmp_path / "mine.safetensors", replace(ensemble, voting="any"))
    np.testing.assert_array_equal(cl.predict(protein.alignment, tmp_path / "mine.safetensors").scores > 0, anyone)


def test_the_experiments(ensemble, small_chains):
    first, second = two_folds(small_chains, 9)
    assert len({protein.id for protein in first + second}) == 9
    scores = score_variants(ensemble, small_chains[10:12])
    assert set(scores.classifiers) == {0, 1, 3} and (scores["coverage 2L"] >= scores["coverage L/5"]).all()
    propensity = composition(small_chains).set_index("amino acid").propensity
    assert propensity["V"] > 0 > propensity["E"]
