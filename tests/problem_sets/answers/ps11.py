"""A second correct answer to each problem of ps11, by another method than the solution's."""

import numpy as np
from scipy import special


def probit_cavi(X, y, v, start, n_sweeps):
    # The prior is written as extra rows of a least-squares problem.
    rows = np.vstack([X, np.eye(len(start)) / np.sqrt(v)])
    solver, mean = np.linalg.pinv(rows), start
    for _ in range(n_sweeps):
        c, sd = X @ mean, 1
        t = y * c / sd
        ratio = np.exp(-(t**2) / 2 - special.log_ndtr(t)) / np.sqrt(2 * np.pi)
        mean = solver[:, : len(y)] @ (c + y * sd * ratio)
    return mean, solver @ solver.T


def cluster_step(batch, N, gamma, lam, alpha, eta, rho):
    log = special.digamma
    scores = np.array([batch @ (log(row) - log(sum(row))) for row in lam]) + log(gamma)[:, None]
    r = np.exp(scores - scores.max(axis=0))
    r /= r.sum(axis=0)
    documents, words = r.mean(axis=1), r @ batch / len(batch)
    estimates = alpha + N * documents, eta + N * words
    return tuple(old + rho * (new - old) for old, new in zip([gamma, lam], estimates, strict=True))


def advi_gradient(gradient, m, log_s, eps):
    # The log Jacobian is differentiated apart from the model.
    offsets = np.exp(log_s) * eps
    pulls = np.array([np.exp(x) * gradient(np.exp(x)) for x in m + offsets])
    jacobian, entropy = 1, 1
    spread = np.einsum("sj,sj->j", pulls, offsets) / len(eps) + jacobian * offsets.mean(axis=0)
    return pulls.mean(axis=0) + jacobian, spread + entropy


def noisy_label_sweep(A, tau, nu, epsilon):
    # The tilted distribution is a mixture of the cavity and the probit's tilted distribution.
    S = np.linalg.inv(np.eye(A.shape[1]) + np.einsum("i,ij,ik->jk", tau, A, A))
    mu, sites = S @ (nu @ A), []
    for a, t, n in zip(A, tau, nu, strict=True):
        Sa, mean, variance = S @ a, a @ mu, a @ S @ a
        precision, shift = 1 / variance - t, mean / variance - n
        new_t, new_n = t, n
        if precision > 0:
            m, v = shift / precision, 1 / precision
            z = m / np.sqrt(1 + v)
            chance = special.ndtr(z)
            share = (1 - 2 * epsilon) * chance / (epsilon + (1 - 2 * epsilon) * chance)
            move = v * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi * (1 + v)) / chance
            m_hat = m + share * move
            v_hat = v - share * move * m * v / (1 + v) - (share * move) ** 2
            new_t, new_n = 1 / v_hat - precision, m_hat / v_hat - shift
        sites.append((new_t, new_n))
        gain = Sa / (1 + (new_t - t) * variance)
        mu = mu + gain * (new_n - n - (new_t - t) * mean)
        S = S - (new_t - t) * np.outer(gain, Sa)
    return tuple(np.transpose(sites))
