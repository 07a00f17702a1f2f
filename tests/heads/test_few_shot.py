import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

import acmn
from acmn.config import resolve
from acmn.data.example import Example, Split
from acmn.data.inputs.drawings import frame
from acmn.data.splits import DataSplits
from acmn.heads.few_shot import METHODS
from acmn.heads.few_shot.base import support_and_queries
from acmn.heads.few_shot.episodes import EpisodeSampler
from tests.samples import write_omniglot

WIDTH = 16


def episodes(count, ways, each, seed=0):
    generator = torch.Generator().manual_seed(seed)
    centres = torch.randn(count, ways, 1, WIDTH, generator=generator)
    return F.normalize(centres + 0.15 * torch.randn(count, ways, each, WIDTH, generator=generator), dim=-1)


@given(st.lists(st.integers(1, 6), min_size=0, max_size=8), st.integers(0, 99))
def test_an_episode_has_distinct_classes_and_no_example_twice(sizes, seed):
    labels = [str(label) for label, size in enumerate([3, 4, *sizes]) for _ in range(size)]
    sampler = EpisodeSampler(Split("s", "", [Example("", 0, "", label) for label in labels], []), 3)
    for episode in sampler.draw(3, sampler.classes, np.random.default_rng(seed)):
        classes = [{labels[index] for index in way} for way in episode]
        assert len(set(episode.ravel())) == episode.size
        assert all(len(own) == 1 for own in classes) and len(set.union(*classes)) == len(episode)


def fitted(name):
    """The relation module has to learn to compare. The others do so from the start."""
    torch.manual_seed(0)
    method = METHODS[name](WIDTH, 9)
    optimizer = torch.optim.Adam(method.parameters(), 3e-3)
    for episode in episodes(200 * (name == "relation"), 6, 2, seed=1):
        method.episode_loss(*support_and_queries(episode, 1), torch.arange(6)).backward()
        optimizer.step()
        optimizer.zero_grad()
    return method.eval()


@pytest.mark.parametrize("name", METHODS)
def test_a_method_classifies_each_query_from_the_support_alone(name):
    method = fitted(name)
    support, queries, truth = support_and_queries(episodes(3, 4, 5), shots=2)
    with torch.no_grad():
        scores = method.classify(support, queries)
        alone = method.classify(support[1:2], queries[1:2, :1])
    assert (scores.argmax(-1) == truth).float().mean() > 0.9
    torch.testing.assert_close(alone, scores[1:2, :1], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", METHODS)
def test_a_methods_loss_reaches_the_support_and_the_queries(name):
    embedded = episodes(1, 4, 3)[0].requires_grad_()
    METHODS[name](WIDTH, 9).episode_loss(*support_and_queries(embedded, 1), torch.arange(4)).backward()
    assert embedded.grad.any(-1).all()


def test_the_relation_module_convolves_the_two_maps_joined():
    method = METHODS["relation"](2 * WIDTH, 9).eval()
    torch.nn.init.normal_(method.prototype.weight, std=0.2)
    pair = F.normalize(torch.randn(2, 2 * WIDTH), dim=-1)
    joined = (pair * 32**0.5).view(2, 4, 4, 2).permute(0, 3, 1, 2).reshape(1, 4, 4, 4)
    kernel = torch.cat([method.query.weight, method.prototype.weight], 1)
    expected = method.rate(F.conv2d(joined, kernel, padding=1)) - method.log_scale
    torch.testing.assert_close(method.classify(pair[None, 1:, None], pair[None, :1])[0], expected)


def test_a_class_is_mirrored_as_a_whole_and_is_then_another_class(tmp_path, monkeypatch):
    settings = {
        "data.path": write_omniglot(tmp_path / "data"),
        "train.max_steps": 1,
        "wandb.mode": "disabled",
    }
    acmn.train("few-shot", settings | {"episodes.jitter": 0, "episodes.warp": 0}, out=tmp_path / "run")
    predictor = acmn.load(tmp_path / "run")
    model, train = predictor.model, predictor.prepare(DataSplits(predictor.config).train)
    batch = train.batch(model.plan(train, 0, np.random.default_rng(0))[0])
    seen = []
    model.trunk.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].images))
    monkeypatch.setattr(model.head, "episode_loss", lambda *arguments: arguments[-1])
    is_new = model.loss(batch, 0) != batch.answers[::2]
    assert 0 < is_new.sum() < len(is_new)
    for image, is_mirrored in zip(batch.image_of_example, is_new.repeat_interleave(2), strict=True):
        assert torch.equal(
            seen[0][image], batch.images[image].flip(1) if is_mirrored else batch.images[image]
        )


def page(top, left, scale):
    """An L in black on white."""
    image = np.full((64, 64, 3), 255, np.uint8)
    image[top : top + 12 * scale, left : left + 3 * scale] = 0
    image[top + 9 * scale : top + 12 * scale, left : left + 8 * scale] = 0
    return image


@given(st.integers(0, 28), st.integers(0, 40), st.integers(2, 3))
def test_a_drawing_is_framed_alike_wherever_it_stands_and_however_large(top, left, scale):
    moved, usual = frame(np.stack([page(top, left, scale), page(20, 20, 2)])) / 255
    assert np.abs(moved - usual).mean() < 0.02 < (usual < 0.5).mean()


def test_framing_leaves_alone_what_is_no_drawing():
    noise = np.random.default_rng(0).integers(0, 255, (16, 16, 3), np.uint8)
    images = np.stack([noise, np.full_like(noise, 200)])
    assert np.array_equal(frame(images), images)


def test_prototypes_are_compared_by_squared_distance():
    method, (support, queries, _) = (
        METHODS["prototypical"](WIDTH, 9),
        support_and_queries(episodes(2, 4, 5), 3),
    )
    expected = -method.log_scale.exp() * torch.cdist(queries, support.mean(2)).square() / 2
    torch.testing.assert_close(method.classify(support, queries).log_softmax(-1), expected.log_softmax(-1))


def test_maml_differentiates_through_its_inner_steps():
    method, (support, queries, _) = (
        METHODS["maml"](WIDTH, 9).double(),
        support_and_queries(episodes(1, 2, 2).double(), 1),
    )
    assert torch.autograd.gradcheck(lambda s: method.classify(s, queries), support.requires_grad_())


def test_hallucinations_follow_the_variation_seen_in_training():
    method, (support, queries, ways) = (
        METHODS["hallucination"](WIDTH, 9),
        support_and_queries(episodes(1, 4, 2)[0], 1),
    )
    before = method.hallucinate(support[None])
    method.episode_loss(support, queries, ways, torch.arange(4))
    assert (torch.cdist(method.variations, queries - support[:, 0]).amin(1) < 1e-3).all()
    assert not torch.allclose(before, method.hallucinate(support[None]))


def test_omniglot_turns_each_character_and_keeps_its_splits_apart(tmp_path):
    write_omniglot(tmp_path)
    splits = DataSplits(resolve("few-shot", {"data.path": str(tmp_path)}))
    classes = [
        {e.answer[:-7] for e in split.examples} for split in (splits.train, splits.validation, splits.test)
    ]
    assert list(map(len, classes)) == [18, 2, 2] and len(set.union(*classes)) == 22
    upright, turned = splits.test.pictures[:3:2]
    assert np.array_equal(np.rot90(upright), turned) and not np.array_equal(upright, turned)


def test_maml_does_not_overshoot_with_more_shots_than_it_was_trained_on():
    torch.manual_seed(0)
    method = METHODS["maml"](32, 9).eval()
    method.log_scale.data.fill_(3.1)  # as training leaves it
    alike = 2 * torch.randn(32) + torch.randn(30, 20, 1, 32) + 0.9 * torch.randn(30, 20, 10, 32)
    support, queries, truth = support_and_queries(F.normalize(alike, dim=-1), shots=5)
    assert (method.classify(support, queries).argmax(-1) == truth).float().mean() > 0.9
