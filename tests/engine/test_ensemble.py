"""The shipped bundle, as it is served."""

from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest

from sonopinion.engine.ensemble import MAX_PLANES
from sonopinion.engine.opinion import Scored
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.sample import simulated_sample


def essence(opinion):
    heats = [each.heat.tobytes() for plane in opinion.planes for each in plane.saliency]
    return opinion.probability, opinion.members, heats


def test_the_ensemble_is_varied(engine):
    members = engine.manifest.members
    branches = [branch for member in members for branch in member.branches]
    assert len(members) >= 3
    assert len({branch.architecture for branch in branches}) >= 2
    assert {"margin", "border"} <= {branch.crop for branch in branches}
    assert any(member.planes == "stack" for member in members)


def test_the_simulated_sample_gets_a_whole_opinion(engine):
    planes = simulated_sample()
    opinion = engine.assess(planes)
    assert isinstance(opinion, Scored)
    assert (opinion.call, opinion.bundle) == ("suspicious", engine.name)
    assert opinion.descriptors
    for plane, finding in zip(planes, opinion.planes, strict=True):
        assert [each.method for each in finding.saliency] == ["egrad-cam", "ablation-cam"]
        assert all(each.explains == "malignant" for each in finding.saliency)
        assert all(each.heat.max() == 255 for each in finding.saliency)
        longer = max(plane.box.width, plane.box.height) * plane.spacing.across
        assert finding.outline.diameter_mm == pytest.approx(longer, rel=0.2)


def test_the_order_of_planes_changes_nothing_and_each_keeps_its_own_findings(engine, real_planes):
    planes = real_planes[:3]
    alone = [engine.assess([plane]) for plane in planes]
    first = engine.assess(planes)
    for order in permutations(range(3)):
        opinion = engine.assess([planes[number] for number in order])
        assert opinion.probability == pytest.approx(first.probability, abs=1e-9)
        for number, finding in zip(order, opinion.planes, strict=True):
            assert finding.probability == pytest.approx(alone[number].probability)
            assert finding.outline == alone[number].planes[0].outline


def test_a_fourth_plane_counts(engine, real_planes):
    assert engine.score(real_planes[:4]) != engine.score([*real_planes[:3], real_planes[4]])


def test_planes_that_disagree_are_marked_and_never_ruled_out(engine, real_planes):
    ranked = sorted(real_planes, key=lambda plane: engine.score([plane]))
    opinion = engine.assess([ranked[0]] * 8 + [ranked[-1]])
    assert opinion.uncertain
    assert opinion.call != "probably benign"


def test_concurrent_requests_do_not_disturb_each_other(engine, real_planes):
    expected = [essence(engine.assess([plane])) for plane in real_planes]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda plane: essence(engine.assess([plane])), real_planes * 3))
    if "cuda" in engine.runtime.description:  # where the size of a batch moves the last bits
        assert [a[0] for a in answers] == pytest.approx([e[0] for e in expected * 3], abs=0.002)
    else:
        assert answers == expected * 3


def test_each_network_runs_once_for_both_maps(engine, real_planes, monkeypatch):
    submit, runs = engine.runtime.submit, []
    monkeypatch.setattr(engine.runtime, "submit", lambda n, x: runs.append(n) or submit(n, x))
    assert len(engine.assess(real_planes[:1]).planes[0].saliency) == 2
    assert len(runs) == len(set(runs))


def test_the_finder_proposes_the_lesion(engine, real_planes):
    tops = [(engine.propose(plane.frame)[:1], plane.box) for plane in real_planes]
    assert np.mean([bool(top) and top[0].box.overlap(box) > 0.5 for top, box in tops]) > 0.6


@pytest.mark.parametrize("count", [0, MAX_PLANES + 1])
def test_too_few_or_too_many_planes_are_refused(engine, count):
    with pytest.raises(InvalidInputError, match="lesion"):
        engine.assess(simulated_sample()[:1] * count)
