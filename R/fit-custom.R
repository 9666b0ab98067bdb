# The E-step for a model with custom families: the engine does the chain, and R the user's
# functions.

custom_positions <- function(problem, k) {
  positions_of_blocks(problem$blocks, function(block) block$owner == k)
}

# New parameters, flat, from rows `y` with a column of `weights` for each state.
custom_update <- function(emission, y, weights) {
  values <- do.call(cbind, emission$parameters)
  seen <- which(stats::complete.cases(y))
  for (state in which(colSums(weights[seen, , drop = FALSE]) > 0 & !is.null(emission[["fit"]]))) {
    values[state, ] <- call_custom(
      emission,
      "fit",
      state,
      ncol(values),
      take(y, seen),
      weights[seen, state]
    )
  }
  c(values)
}

# The slope of the weighted log-density in each parameter, by central differences.
custom_gradient <- function(emission, y, weights) {
  slope <- function(name) {
    step <- 1e-5 * pmax(abs(emission$parameters[[name]]), 1e-2)
    moved <- function(sign) {
      emission$parameters[[name]] <- emission$parameters[[name]] + sign * step
      colSums(weights * custom_by_state(emission, "log_density", y), na.rm = TRUE)
    }
    (moved(1) - moved(-1)) / (2 * step)
  }
  unlist(lapply(names(emission$parameters), slope), use.names = FALSE)
}

# Each row's weight in each state. A sequence of no weight need not be possible, so it is left out.
weighted_states <- function(spec, hard) {
  by_row <- row_weights(spec)
  rows <- which(by_row > 0)
  if (length(rows) < length(by_row)) {
    spec <- slice_spec(spec, rows, which(spec$weights > 0))
  }
  states <- matrix(0, length(by_row), spec$n)
  states[rows, ] <- if (hard) {
    certain_states(as.integer(decoded_states(spec, "viterbi")), spec$n)
  } else {
    state_probabilities(spec)
  }
  states * by_row
}

custom_expectation <- function(problem, with_gradient = FALSE) {
  hard <- problem$plan$method == "viterbi"
  function(parameters) {
    emissions <- emissions_of(unflatten(problem$model, parameters, problem$blocks))
    spec <- spec_at(problem, parameters)
    found <- engine_expect(spec, hard)
    if (inherits(found, "hmmkit_failure")) {
      return(if (found$kind != "interrupted") found)
    }
    weights <- weighted_states(spec, hard)
    for (k in problem$customs) {
      y <- spec$emissions[[k]]$values
      updated <- custom_update(emissions[[k]], y, weights)
      gradient <- if (with_gradient) custom_gradient(emissions[[k]], y, weights) else updated * 0
      # Each emission's statistics follow the chain's three parts.
      found$stats[found$ends[k + 2] + seq_len(2 * length(updated))] <- c(updated, gradient)
    }
    found
  }
}

custom_start <- function(parameters, labels, rows, problem) {
  weights <- outer(labels, seq_len(problem$spec$n), "==") + 1 / length(labels)
  for (k in problem$customs) {
    y <- take(problem$spec$emissions[[k]]$values, rows)
    parameters[custom_positions(problem, k)] <- custom_update(
      emissions_of(problem$model)[[k]],
      y,
      weights
    )
  }
  parameters
}
