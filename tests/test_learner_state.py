"""Whatever was done on the way, a learner equals a new one that is told the same answers."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from learning import quick, waves

import tsactive as ta
from tsactive.models import MODELS
from tsactive.strategies import STRATEGIES

SERIES, _ = waves(14, kinds=3)
WELL_USED = ta.Pool(SERIES)
NEW = ta.Pool(waves(4, seed=1)[0])
strategies = st.sampled_from([*STRATEGIES, ta.He(bootstrap="assume", k=2)])
labels = st.sampled_from([True, False, None])


def say(learner, position, label):
    if label is None:
        learner.skip(position)
    else:
        learner.tell(position, label)


class Labelling(RuleBasedStateMachine):
    @initialize(strategy=strategies, model=st.sampled_from(list(MODELS)), seed=st.integers(0, 3))
    def start(self, strategy, model, seed):
        self.settings_ = {"strategy": strategy, "model": model, "random_state": seed}
        self.learner = ta.ActiveLearner(WELL_USED, [0], **self.settings_)
        self.said = []

    @rule(position=st.integers(0, len(SERIES) - 1), label=labels)
    def volunteer(self, position, label):
        if label or self.learner.positives != [position]:
            say(self.learner, position, label)
            self.said.append((position, label))

    @rule(count=st.integers(1, 3), label=labels)
    def answer(self, count, label):
        for position in self.learner.ask(count):
            assert position not in {0, *dict(self.said)}
            self.volunteer(position, label)

    @precondition(lambda self: self.said)
    @rule()
    def undo(self):
        assert self.learner.undo() == self.said.pop()

    @rule(strategy=strategies)
    def change_strategy(self, strategy):
        self.learner.strategy = self.settings_["strategy"] = strategy

    @rule()
    def look_around(self):
        self.learner.doubts()
        self.learner.nearest_labelled(3)
        ta.StablePredictions(3).change(self.learner)

    @invariant()
    def equals_a_new_learner(self):
        used, new = self.learner, ta.ActiveLearner(SERIES, [0], **self.settings_)
        for position, label in self.said:
            say(new, position, label)
        standing = {0: True} | dict(self.said)
        for positions, label in (
            (used.positives, True),
            (used.negatives, False),
            (used.skipped, None),
        ):
            assert set(positions) == {i for i in standing if standing[i] is label}
        assert used.ask(2) == new.ask(2)
        assert used.audit(4) == new.audit(4)
        np.testing.assert_allclose(used.scores(), new.scores(), atol=1e-9)
        for X in (None, NEW):
            np.testing.assert_allclose(used.predict_proba(X), new.predict_proba(X), atol=1e-9)


TestLabelling = Labelling.TestCase
TestLabelling.settings = settings(quick, max_examples=25, stateful_step_count=12)
