"""Emission families in JAX, which are faster than the distribution objects of dynamax's models."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy import stats

Emission = dict[str, Array]


class Family(NamedTuple):
    # (emission, T x D data) -> T x N log-densities
    log_densities: Callable[[Emission, Array], Array]
    # (emission, data, T x N weights whose columns sum to 1) -> the next emission
    update: Callable[[Emission, Array, Array], Emission]


def update_categorical(emission: Emission, y: Array, weights: Array) -> Emission:
    return {"prob": jax.ops.segment_sum(weights, y[:, 0], emission["prob"].shape[1]).T}


def update_normal(_: Emission, y: Array, weights: Array) -> Emission:
    mean = y[:, 0] @ weights
    return {"mean": mean, "sd": jnp.sqrt(y[:, 0] ** 2 @ weights - mean**2)}


def mvnormal_log_densities(emission: Emission, y: Array) -> Array:
    by_state = jax.vmap(stats.multivariate_normal.logpdf, in_axes=(None, 0, 0), out_axes=1)
    return by_state(y, emission["mean"], emission["sigma"])


def update_mvnormal(_: Emission, y: Array, weights: Array) -> Emission:
    mean = weights.T @ y
    squares = jnp.einsum("tn,ti,tj->nij", weights, y, y)
    return {"mean": mean, "sigma": squares - mean[:, :, None] * mean[:, None, :]}


FAMILIES = {
    "categorical": Family(
        lambda emission, y: jnp.log(emission["prob"]).T[y[:, 0]], update_categorical
    ),
    "normal": Family(
        lambda emission, y: stats.norm.logpdf(y, emission["mean"], emission["sd"]), update_normal
    ),
    "poisson": Family(
        lambda emission, y: stats.poisson.logpmf(y, emission["lambda"]),
        lambda _, y, weights: {"lambda": y[:, 0] @ weights},
    ),
    "mvnormal": Family(mvnormal_log_densities, update_mvnormal),
}
