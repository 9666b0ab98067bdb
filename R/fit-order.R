# Puts the states that automatic starts found in a stable order.

state_order <- function(fit, obs) {
  emission <- emissions_of(fit)[[1]]
  roles <- unlist(lapply(fit$covariates, `[[`, "roles"))
  if (emission$family == "log_density" || any(roles == role_impossible)) {
    return(NULL)
  }
  key <- if (emission$family == "custom") emission$parameters[[1]] else mean_by_state(fit, obs)
  # States whose means are tied go by their other parameters.
  order <- order(signif(key - min(key), 9), rowSums(emission_table(emission)))
  if (!is.unsorted(order)) {
    return(NULL)
  }
  parameters <- flatten(model_blocks(reorder_fit(fit, order)))
  if (meets_constraints(parameters, fit$constraints)) order
}

# The first response's mean in each state, over a sample of the covariates.
mean_by_state <- function(fit, obs) {
  emission <- emissions_of(fit)[[1]]
  first <- fit[c("transition", "initial", "states", "format_version")]
  first$emission <- if (emission$family == "binomial") replace(emission, "size", 1) else emission
  first$responses <- fit$responses[1]
  rows <- 1
  data <- as_frame(list(), 1)
  if (length(first$responses[[1]]$design$variables) > 0) {
    rows <- which(in_input_order(!rows_without_covariates(first$responses[[1]], obs), obs))
    rows <- evenly_spaced(rows, 200)
    data <- take(obs$data, rows)
  }
  spec <- blank_spec(
    first,
    list(data = data, lengths = rep(1L, length(rows)), rows = length(rows), arg = "data")
  )
  means <- state_means(spec, 1)
  score <- if (emission$family == "categorical") means %*% seq_len(ncol(means)) else means[, 1]
  colMeans(matrix(score, length(rows)))
}

# A row for each row of the spec in each state in turn, and a column for each part of the mean.
state_means <- function(spec, k) {
  rows <- sum(spec$lengths)
  weights <- certain_states(rep(seq_len(spec$n), each = rows), spec$n)
  checked(engine_mixture(spec, k, rep(seq_len(rows), spec$n), weights, "mean", NULL), spec)
}

# State k of the result is state `order[k]` of the fit. The names stay where they are.
reorder_fit <- function(fit, order) {
  if (is.null(order)) {
    return(fit)
  }
  moved <- function(x) {
    x[] <- take(x, order)
    x
  }
  fit$transition[] <- fit$transition[order, order]
  fit$initial <- moved(fit$initial)
  fit$occupancy <- moved(fit$occupancy)
  if (!is.null(fit$covariates$transition)) {
    odds <- fit$covariates$transition$coefficients
    fit$covariates$transition$coefficients[] <- odds[order, order, ]
  }
  if (!is.null(fit$covariates$initial)) {
    odds <- fit$covariates$initial$coefficients
    fit$covariates$initial$coefficients[] <- odds[, order, ] -
      odds[, rep(order[1], length(order)), ]
  }
  set_emissions(fit, lapply(emissions_of(fit), map_state_arrays, moved))
}
