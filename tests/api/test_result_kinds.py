import math

import numpy as np
import pandas as pd
import pytest

from api import answers
from eegraph_tune import InputError, prepare, recommend, run

CPU = {"backend": "cpu"}
TRIANGLE = [("a", "b", 4), ("b", "c", -2), ("a", "c", 7)]


@pytest.mark.parametrize("algorithm", answers.MORE)
def test_the_answers_are_right(network, algorithm):
    result = run(network, algorithm, verify=True, **CPU)
    answers.check(network, result)
    assert {vertex: result.value_of(vertex) for vertex in network} == result.to_dict()


@pytest.mark.parametrize("algorithm", ["coloring", "mis"])
def test_colours_and_members_are_integers(algorithm):
    result = run([(1, 2)], algorithm, **CPU)
    assert (result.values.dtype, sorted(result.values)) == (np.int64, [0, 1])
    assert type(result.value_of(1)) is int
    with pytest.raises(InputError, match="no pairs"):
        _ = result.pairs


def test_all_pairs_are_a_matrix_of_reals():
    result = run([(5, 9, 3)], "apsp", **CPU)
    assert (result.values.dtype, result.values.tolist()) == (float, [[0, 3], [math.inf, 0]])
    pairs = [column.tolist() for column in result.pairs]
    assert pairs == [[5, 5, 9, 9], [5, 9, 5, 9], [0, 3, math.inf, 0]]
    assert run([(5, 9, 2**55 + 1)], "apsp", **CPU).values[0, 1] == 2**55 + 1


def test_a_forest_of_three_vertices_is_no_matrix():
    result = run(TRIANGLE, "msf", **CPU)
    assert [column.tolist() for column in result.pairs] == [["a", "b"], ["b", "c"], [4, -2]]
    assert (result.values.dtype, result.values.sum()) == (np.int64, 2)
    assert result.to_dict() == {"a": {"b": 4}, "b": {"c": -2}, "c": {}}
    assert run([(1, 2, 2**63 - 1)], "msf", **CPU).value_of(1) == {2: 2**63 - 1}


def test_friends_come_best_first_and_may_be_none(network):
    found = run(network, "friends", top=2, **CPU).to_dict()
    assert all(
        list(found[v].items()) == list(row.items())
        for v, row in answers.friends(network, 2).items()
    )
    nobody = run(TRIANGLE, "friends", **CPU)
    assert ([len(column) for column in nobody.pairs], nobody.value_of("a")) == ([0, 0, 0], {})


def test_each_query_has_its_own_vector(network, hub):
    with prepare(network, "spmv", **CPU) as graph:
        ramp = dict(zip(graph.ids.tolist(), range(len(network)), strict=True))
        for given in (np.arange(len(network)), ramp, pd.Series(ramp)[::-1]):
            result = graph.query(vector=given)
            assert (result.to_dict(), result.notes) == (answers.product(network, ramp), ())
        plain, sparse = graph.query(), graph.query(vector={hub: 0.5})
    answers.check(network, plain)
    assert "every entry is 1" in plain.notes[0]
    assert sparse.to_dict() == answers.product(network, {hub: 0.5})
    assert f"lists 1 of the {len(network)}" in sparse.notes[0]


def test_a_product_is_verified_against_the_vector_that_was_given():
    result = run(TRIANGLE, "spmv", vector={"c": 10}, verify=True, **CPU)
    assert (result.values.tolist(), len(result.notes)) == ([70, -20, 0], 1)


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("spmv", {"vector": [1, 2]}, "each of the 3 vertices"),
        ("spmv", {"vector": [[1], [2, 3], 4]}, "flat array"),
        ("spmv", {"vector": [1, math.nan, 3]}, "entry for 'b' is not a finite"),
        ("spmv", {"vector": [1, 2, 10**400]}, "entry for 'c'"),
        ("spmv", {"vector": [1j, 2, 3]}, "real numbers"),
        ("spmv", {"vector": {"a": "1"}}, "entry for 'a'"),
        ("spmv", {"vector": {"z": 1}}, "'z' is not a vertex"),
        ("spmv", {"vector": pd.Series([1, 2], ["a", "a"])}, "two entries for 'a'"),
        ("spmv", {"vector": "x.csv"}, "x.csv: no such file"),
        ("bc", {"pivots": 0}, "`pivots` must be from 1"),
        ("bc", {"pivots": 2.5}, "pivots must be an integer"),
        ("friends", {"top": 129}, "`top` must be from 1 to 128"),
    ],
)
def test_a_bad_option_is_refused(algorithm, options, message):
    with pytest.raises(InputError, match=message):
        run(TRIANGLE, algorithm, **options, **CPU)


def test_a_profile_hands_on_the_parameters_that_were_asked_for(network):
    profile = recommend(network, algorithms="bc", pivots=8, budget=0.1, **CPU)
    assert profile.to_dict()["workload"]["parameters"] == {"pivots": 8}
    estimate = run(network, "bc", profile=profile)
    assert estimate.to_dict() == run(network, "bc", pivots=8, **CPU).to_dict()
    assert "estimate from 8 of" in estimate.notes[-1]
    exact = run(network, "bc", profile=profile, pivots=len(network))
    answers.check(network, exact)
    assert not any("estimate" in note for note in exact.notes)
