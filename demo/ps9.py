"""Where the demo's simulated, partly right student departs from the solution of ps9."""

import numpy as np


def leave_group_out(log_likelihoods, groups):
    totals = [log_likelihoods[:, groups == g].sum(axis=1) for g in np.unique(groups)]
    w = 1 / np.exp(totals)
    return -np.log(w.mean(axis=1)), w.sum(axis=1) ** 2 / (w**2).sum(axis=1)


def read_ladder(betas, log_likelihoods):
    steps, hot, cold = np.diff(betas), log_likelihoods[:, :-1], log_likelihoods[:, 1:]
    chances = np.exp(np.minimum(steps * (hot[:, None] - cold), 0))
    return steps @ hot.mean(axis=0), chances.mean(axis=(0, 1))
