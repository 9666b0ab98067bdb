# The law of a response when its state is known only by probabilities.

# The responses that have a law, as opposed to bare log-densities.
lawful_responses <- function(model) {
  found <- which(families_of(model) != "log_density")
  if (length(found) == 0) {
    abort(
      "model",
      "Log-densities alone say nothing of the response's mean or distribution function."
    )
  }
  found
}

# The names of the variables that a response's law has.
law_columns <- function(model, k) {
  emission <- emissions_of(model)[[k]]
  names <- response_columns(responses_of(model)[[k]], emission)
  if (is_multivariate(emission$family)) names else names[1]
}

# The probabilities of rows whose states are known.
certain_states <- function(states, n_states) {
  replace(matrix(0, length(states), n_states), cbind(seq_along(states), states), 1)
}

mixture_of <- function(spec, k, rows, weights, what, detail = NULL) {
  values <- checked(engine_mixture(spec, k, as.integer(rows), weights, what, detail), spec)
  replace(values, is.nan(values), NA)
}

# The mean of response `k` at `rows`, under the state probabilities `weights`.
mixture_means <- function(spec, k, rows, weights) {
  emission <- emissions_of(spec$model)[[k]]
  if (emission$family == "custom") {
    means <- vapply(seq_len(spec$n), function(state) call_custom(emission, "mean", state, 1), 1)
    return(weights %*% means)
  }
  means <- mixture_of(spec, k, rows, weights, "mean")
  if (emission$family == "vonmises") cbind(atan2(means[, 2], means[, 1])) else means
}
