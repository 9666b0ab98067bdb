# After the engine: puts the states in order, and warns of what the user should know.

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
  holds <- all(parameters[fit$constraints$fixed] == fit$constraints$values) &&
    all(vapply(
      fit$constraints$ties,
      function(tie) diff(range(parameters[tie])) < 1e-12 * max(abs(parameters[tie]), 1e-300),
      TRUE
    ))
  if (holds) order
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
    rows <- rows[unique(round(seq(1, length(rows), length.out = 200)))]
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
  weights <- diag(spec$n)[rep(seq_len(spec$n), each = rows), , drop = FALSE]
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
    fit$covariates$transition$coefficients[] <- fit$covariates$transition$coefficients[
      order,
      order,
    ]
  }
  if (!is.null(fit$covariates$initial)) {
    odds <- fit$covariates$initial$coefficients
    fit$covariates$initial$coefficients[] <- odds[, order, ] -
      odds[, rep(order[1], length(order)), ]
  }
  set_emissions(fit, lapply(emissions_of(fit), map_state_arrays, moved))
}

warn_if_identical <- function(model) {
  if (length(model$states) >= fewest_compressed_states || !is.null(model$covariates$transition)) {
    return(invisible())
  }
  summed <- function(x) {
    x <- if (is.list(x)) do.call(rbind, lapply(x, unlist)) else matrix(x, NROW(x))
    rowSums(x * rep(sqrt(seq_len(ncol(x)) + 0.5), each = nrow(x)))
  }
  arrays <- unlist(lapply(emissions_of(model), state_arrays), recursive = FALSE)
  key <- summed(do.call(
    cbind,
    c(lapply(arrays, summed), list(if (length(arrays) == 0) seq_along(model$states)))
  ))
  for (second in which(duplicated(key))) {
    pair <- c(match(key[second], key), second)
    swap <- replace(seq_along(key), pair, rev(pair))
    moves <- unname(as.matrix(model$transition))
    if (identical(moves[swap, swap], moves) || identical(moves[pair[1], ], moves[pair[2], ])) {
      return(warn(
        "States ",
        listed(quoted(model$states[pair])),
        " are identical in the start, and EM cannot separate them.",
        hint = "Give them different emissions, or use automatic starts."
      ))
    }
  }
}

review_fit <- function(fit, outcome, narrow_state, control) {
  if (control$max_iter == 0) {
    return(invisible())
  }
  empty <- fit$states[fit$occupancy < 1e-8 * min(sum(fit$occupancy), 1)]
  if (length(empty) > 0) {
    warn(
      "No observation is in state ",
      listed(quoted(empty), "or"),
      ", so its parameters are not estimated."
    )
  }
  if (outcome$soundness != "sound") {
    warn(
      "State ",
      quoted(fit$states[narrow_state]),
      " has collapsed onto a few tied or nearly tied values: its variance is ",
      if (outcome$soundness == "collapsed") "at its floor." else "spuriously small.",
      hint = "Try fewer states, `tied = \"sd\"`, or a family with a `zero_mass`."
    )
  } else if (mean(fit$starts$outcome == "collapsed") > 0.75) {
    warn(
      "Most starts collapsed onto tied values, with a variance at its floor. This is the best of the others."
    )
  }
  if (!fit$converged && !control$capped_by_user) {
    warn(
      "The fit did not converge in ",
      counted(fit$iterations, "iteration"),
      ".",
      hint = "Go on with `hmm_fit(fit)`."
    )
  }
  if (!is.null(fit[["data"]])) {
    warn_if_separated(fit, outcome$parameters[outcome$slopes])
  }
}

# Under perfect separation a coefficient runs off, and the likelihood goes flat in it. `slopes` are
# on the scale of standardised covariates.
warn_if_separated <- function(fit, slopes) {
  if (!any(abs(slopes) > 1.5) || length(flatten(model_blocks(fit))) > 300) {
    return(invisible())
  }
  estimates <- fit_covariance(fit)
  table <- estimates$table
  runaway <- estimates$is_flat & is_slope(table$link, table$term) & abs(estimates$scaled) > 1.5
  if (any(runaway)) {
    warn(
      listed(code(unique(table$term[runaway]))),
      " separates the outcomes perfectly, so ",
      listed(quoted(table$name[runaway])),
      " has no finite estimate.",
      hint = "Drop that covariate, merge its levels, or fix the coefficient."
    )
  }
}

is_slope <- function(link, term) {
  link == "coefficient" & term != "(Intercept)"
}

slope_positions <- function(blocks) {
  terms <- lapply(blocks, function(block) {
    if (!is.null(block$terms)) {
      which(is_slope(
        block$link,
        rep(block$terms, each = length(block$values) / length(block$terms))
      ))
    }
  })
  unlist(Map(`[`, block_positions(blocks), terms))
}
