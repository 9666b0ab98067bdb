"""hmmlearn, through its public methods."""

import logging
from typing import Any

import numpy as np
from hmmlearn import hmm
from job import Job, Runner

# It warns of models that have many parameters for their data.
logging.getLogger("hmmlearn").setLevel(logging.ERROR)


def new_model(job: Job, implementation: str) -> Any:  # noqa: ANN401 (hmmlearn has no types)
    emission = job.emission
    settings = {
        "n_components": len(job.initial),
        "implementation": implementation,
        "init_params": "",
        "n_iter": job.em_iterations,
        "tol": -np.inf,
    }
    if job.family == "categorical":
        model = hmm.CategoricalHMM(n_features=emission["prob"].shape[1], **settings)
        model.emissionprob_ = emission["prob"]
    elif job.family == "poisson":
        model = hmm.PoissonHMM(**settings)
        model.lambdas_ = emission["lambda"][:, None]
    else:
        is_full = job.family == "mvnormal"
        kind = "full" if is_full else "diag"
        model = hmm.GaussianHMM(covariance_type=kind, covars_prior=0, **settings)
        model.means_ = emission["mean"].reshape(len(job.initial), -1)
        model.covars_ = emission["sigma"] if is_full else emission["sd"][:, None] ** 2
    model.startprob_ = job.initial
    model.transmat_ = job.transition
    return model


def hmmlearn_runner(job: Job, operation: str, implementation: str) -> Runner:
    model = new_model(job, implementation)
    runners: dict[str, Runner] = {
        "loglik": lambda: model.score(job.y, job.lengths),
        "smooth": lambda: model.predict_proba(job.y, job.lengths),
        "decode": lambda: model.predict(job.y, job.lengths),
        # Fitting changes the model, so each run starts from a new one.
        "em": lambda: new_model(job, implementation).fit(job.y, job.lengths).transmat_,
    }
    return runners[operation]
