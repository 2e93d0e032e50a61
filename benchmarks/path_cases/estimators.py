"""`PUActiveClassifier`: a fit, and a prediction for as many new series."""

from label_study.cost import empty_cache

import tsactive as ta


def every_label(job, watch):
    from aeon.classification.convolution_based import MiniRocketClassifier

    with empty_cache(), watch():
        ta.PUActiveClassifier().fit(job.X, job.y).predict(job.new)
    with watch("aeon's MiniRocket"):
        MiniRocketClassifier(n_jobs=-1, random_state=0).fit(job.X, job.y).predict(job.new)


def budget(job, watch, positive_label=None):
    with empty_cache(), watch():
        ta.PUActiveClassifier(positive_label, budget=100).fit(job.X, job.y).predict(job.new)
