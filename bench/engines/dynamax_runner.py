"""dynamax's inference functions in double precision, compiled beforehand and waited for.

Sequences of one length run as a batch. Ragged ones run end to end, with the chain restarted at
each boundary, which spares dynamax both padding and a compilation per length.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import inference
from dynamax_families import FAMILIES, Emission
from jax import Array
from job import Job, Runner

jax.config.update("jax_enable_x64", True)


class Model(NamedTuple):
    initial: Array
    transition: Array
    emission: Emission


def is_ragged(job: Job) -> bool:
    return len(set(job.lengths)) > 1


def infer(algorithm: Callable[..., Any], job: Job, model: Model, y: Array) -> Array:
    """Runs the algorithm on all sequences. A batch's results have a leading axis of sequences."""
    log_densities = FAMILIES[job.family].log_densities(model.emission, y)
    run = partial(algorithm, model.initial, model.transition)
    if is_ragged(job):
        is_last = jnp.zeros(len(y), bool).at[np.cumsum(job.lengths) - 1].set(True)
        return run(log_densities, lambda t: jnp.where(is_last[t], model.initial, model.transition))
    if len(job.lengths) > 1:
        return jax.vmap(run)(log_densities.reshape(len(job.lengths), job.lengths[0], -1))
    return run(log_densities)


def loglik(job: Job, model: Model, y: Array) -> Array:
    return infer(inference.hmm_filter, job, model, y).marginal_loglik.sum()


def smooth(job: Job, model: Model, y: Array) -> Array:
    return infer(inference.hmm_smoother, job, model, y).smoothed_probs


def decode(job: Job, model: Model, y: Array) -> Array:
    return infer(inference.hmm_posterior_mode, job, model, y)


def counts_across_boundaries(job: Job, model: Model, posterior: Array) -> Array:
    """What dynamax counted as moves from the end of one sequence to the start of the next."""
    starts = np.cumsum(job.lengths)[:-1]
    ratio = posterior.smoothed_probs[starts] / posterior.predicted_probs[starts]
    moves = posterior.filtered_probs[starts - 1, :, None] * model.transition * ratio[:, None, :]
    return (moves / moves.sum((1, 2), keepdims=True)).sum(0)


def em_step(job: Job, model: Model, y: Array) -> Model:
    n_states = len(job.initial)
    posterior = infer(inference.hmm_smoother, job, model, y)
    weights = posterior.smoothed_probs.reshape(-1, n_states)
    counts = posterior.trans_probs.reshape(-1, n_states, n_states).sum(0)
    if is_ragged(job):
        counts -= counts_across_boundaries(job, model, posterior)
    return Model(
        initial=weights[np.cumsum(job.lengths) - job.lengths].mean(0),
        transition=counts / counts.sum(1, keepdims=True),
        emission=FAMILIES[job.family].update(model.emission, y, weights / weights.sum(0)),
    )


def em(job: Job, model: Model, y: Array) -> Array:
    def step(_: Array, current: Model) -> Model:
        return em_step(job, current, y)

    return jax.lax.fori_loop(0, job.em_iterations, step, model).transition


def dynamax_runner(job: Job, operation: str) -> Runner:
    function = {"loglik": loglik, "smooth": smooth, "decode": decode, "em": em}[operation]
    arguments = jax.device_put((Model(job.initial, job.transition, job.emission), job.y))
    compiled = jax.jit(partial(function, job)).lower(*arguments).compile()
    return lambda: compiled(*arguments).block_until_ready()
