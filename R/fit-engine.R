# Hands a fit to the engine, in rescaled units, and takes its answer back.

fit_problem <- function(model, blocks, spec, constraints, control) {
  parameters <- with_fixed(spec$parameters, constraints)
  scalings <- covariate_scalings(spec, blocks, constraints)
  spec <- with_scaled_designs(spec, scalings)
  spec$parameters <- to_scaled(parameters, scalings)
  smoothed <- if (control$pseudocount > 0) {
    held <- c(which(parameters == 0), constraints$fixed)
    setdiff(positions_of_blocks(blocks, takes_pseudocount), held)
  }
  plan <- list(
    method = control$method,
    max_iter = control$max_iter,
    tol = control$tol,
    fixed = constraints$fixed,
    fixed_values = spec$parameters[constraints$fixed],
    ties = constraints$ties,
    smoothed = as.integer(smoothed),
    pseudocounts = rep(control$pseudocount, length(smoothed))
  )
  problem <- list(
    model = model,
    blocks = blocks,
    spec = spec,
    scalings = scalings,
    constraints = constraints,
    plan = plan,
    unknown = control$unknown,
    caught = new.env(parent = emptyenv())
  )
  problem$customs <- which(families_of(model) == "custom")
  problem
}

takes_pseudocount <- function(block) {
  identical(block$link, "simplex") && block$name %in% c("transition", "prob")
}

with_fixed <- function(parameters, constraints) {
  if (length(constraints$fixed) > 0) {
    parameters[constraints$fixed] <- constraints$values
  }
  parameters
}

# The model at parameters in the engine's units.
with_parameters <- function(problem, parameters) {
  parameters <- to_user_units(parameters, problem$scalings)
  # Rescaling there and back must not change the last digit of what was fixed.
  parameters <- with_fixed(parameters, problem$constraints)
  with_derived_fields(unflatten(problem$model, parameters, problem$blocks))
}

# The engine reads a custom family as log-densities, which must follow its parameters.
spec_at <- function(problem, parameters) {
  spec <- problem$spec
  spec$parameters <- parameters
  for (k in problem$customs) {
    emission <- emissions_of(unflatten(problem$model, parameters, problem$blocks))[[k]]
    spec$emissions[[k]]$logs <- custom_by_state(emission, "log_density", spec$emissions[[k]]$values)
  }
  spec
}

# An R error must not unwind through the engine, so it is kept until the engine has returned.
with_remote <- function(problem, expect, local) {
  problem$plan$local <- local
  problem$plan$remote <- function(parameters) {
    tryCatch(expect(parameters), interrupt = function(condition) NULL, error = function(error) {
      assign("error", error, problem$caught)
      NULL
    })
  }
  problem
}

run_fit <- function(problem, automatic, control, workers) {
  if (!is.null(workers)) {
    problem <- with_workers(problem, workers)
  } else if (length(problem$customs) > 0) {
    problem <- with_remote(problem, custom_expectation(problem), "nothing")
  }
  starts <- if (automatic) {
    automatic_starts(problem, control$n_starts)
  } else {
    list(problem$spec$parameters)
  }
  if (control$progress) {
    bar <- cli::cli_progress_bar(
      format = "{cli::pb_spin} Fitting: {cli::pb_current} iterations in {cli::pb_elapsed}"
    )
    cli::cli_progress_update(set = 0, id = bar)
    problem$plan$progress <- function(iterations) {
      cli::cli_progress_update(set = iterations, id = bar)
    }
  }
  outcome <- engine_fit(problem$spec, problem$plan, starts)
  if (inherits(outcome, "hmmkit_failure")) {
    # An older fit must not pass for this one.
    if (outcome$kind == "interrupted") {
      the$last_fit <- NULL
    }
    stop_fit(outcome, problem, if (!automatic) problem$model)
  }
  outcome
}

automatic_starts <- function(problem, count) {
  labelled <- length(problem$customs) > 0
  found <- engine_starts(problem$spec, problem$plan, count, draw_seed(), labelled)
  found <- checked(found, problem$spec)
  if (labelled) {
    Map(custom_start, found$parameters, found$labels, list(found$rows), list(problem))
  } else {
    found$parameters
  }
}

# Viterbi training follows the best path alone, but a fit reports the likelihood of all paths.
full_loglik <- function(problem, parameters, workers) {
  if (!is.null(workers$sample)) {
    return(worker_expectation(workers, parameters, hard = FALSE)$loglik)
  }
  total_loglik(spec_at(problem, parameters))
}

stop_fit <- function(failure, problem, last_good) {
  error <- problem$caught$error
  if (inherits(error, "hmmkit_error_cluster")) {
    error$model <- last_good
  }
  if (!is.null(error)) {
    stop(error)
  }
  if (failure$kind == "invalid") {
    # A given start that is itself at fault has a better explanation.
    problem$spec$parameters <- to_scaled(flatten(problem$blocks), problem$scalings)
    checked(engine_loglik(problem$spec), problem$spec)
    abort(
      "fit",
      sprintf("No model could be fitted: the start has a fault in its %s.", failure$what),
      hint = if (length(c(problem$plan$fixed, problem$plan$ties)) > 0) {
        "Check that `fixed` and `tied` can all hold at once."
      }
    )
  }
  if (failure$kind == "interrupted" && inherits(last_good, "hmmkit_fit")) {
    inform("Interrupted. `hmm_last_fit()` has the best model so far.")
  }
  stop_engine(failure, problem$spec)
}
