# Warnings about a start or a fit.

# The first number of each state's emission nearly always rules it out.
may_be_identical <- function(model) {
  arrays <- state_arrays(emissions_of(model)[[1]])
  firsts <- if (length(arrays) > 0 && is.numeric(arrays[[1]])) arrays[[1]][seq_along(model$states)]
  length(model$states) < fewest_compressed_states &&
    is.null(model$covariates$transition) &&
    (is.null(firsts) || anyDuplicated(firsts) > 0)
}

warn_if_identical <- function(model) {
  if (!may_be_identical(model)) {
    return(invisible())
  }
  summed <- function(x) {
    x <- if (is.list(x)) {
      do.call(rbind, lapply(x, function(one) c(unlist(one))))
    } else {
      matrix(x, NROW(x))
    }
    rowSums(x * rep(sqrt(seq_len(ncol(x)) + 0.5), each = nrow(x)))
  }
  arrays <- unlist(lapply(emissions_of(model), state_arrays), recursive = FALSE)
  # Log-densities have no parameters, and may differ where these do not.
  if (any(families_of(model) == "log_density")) {
    return(invisible())
  }
  key <- summed(do.call(cbind, lapply(arrays, summed)))
  for (second in which(duplicated(key))) {
    pair <- c(match(key[second], key), second)
    swap <- replace(seq_along(key), pair, rev(pair))
    moves <- unname(as.matrix(model$transition))
    if (identical(moves[swap, swap], moves) || identical(moves[pair[1], ], moves[pair[2], ])) {
      return(warn(
        sprintf("States %s are identical in the start, ", listed(quoted(model$states[pair]))),
        "and EM cannot separate them.",
        hint = "Give them different emissions, or use automatic starts."
      ))
    }
  }
}

review_fit <- function(fit, problem, outcome, control) {
  warn_if_empty(fit)
  warn_if_collapsed(fit, outcome$soundness, outcome$narrow_state)
  if (!warn_if_separated(fit, problem, outcome$parameters) && !control$capped_by_user) {
    warn_if_unfinished(fit)
  }
}

warn_if_empty <- function(fit) {
  empty <- fit$states[fit$occupancy < 1e-8 * min(sum(fit$occupancy), 1)]
  if (length(empty) > 0) {
    warn(
      "No observation is in state ",
      listed(quoted(empty), "or"),
      ", so its parameters are not estimated."
    )
  }
}

warn_if_collapsed <- function(fit, soundness, narrow_state) {
  if (soundness != "sound") {
    warn(
      sprintf("State %s has collapsed ", quoted(fit$states[narrow_state])),
      "onto a few tied or nearly tied values: its variance is ",
      if (soundness == "collapsed") "at its floor." else "spuriously small.",
      hint = "Try fewer states, `tied = \"sd\"`, or a family with a `zero_mass`."
    )
  } else if (mean(fit$starts$outcome == "collapsed") > 0.75) {
    warn(
      "Most starts collapsed onto tied values, with a variance at its floor.",
      hint = "This is the best of the others."
    )
  }
}

warn_if_unfinished <- function(fit) {
  if (!fit$converged) {
    iterations <- counted(fit$iterations, "iteration")
    warn("The fit did not converge in ", iterations, ".", hint = "Go on with `hmm_fit(fit)`.")
  }
}

# Under perfect separation a coefficient runs off, and the likelihood goes flat in it. The curvature
# costs passes over the data, so it is only found when a slope is steep. Says whether it warned.
warn_if_separated <- function(fit, problem, scaled) {
  if (length(problem$scalings) == 0 || is.null(fit[["data"]]) || length(scaled) > 300) {
    return(FALSE)
  }
  # A rare level is steep in its own units, though not in standard deviations.
  is_steep <- function(table, scaled) {
    is_slope(table$link, table$term) &
      (abs(scaled) > 3 | abs(table$value) > 12 & abs(scaled) > 0.02)
  }
  if (!any(is_steep(parameter_table(with_parameters(problem, scaled)), scaled))) {
    return(FALSE)
  }
  estimates <- fit_covariance(fit)
  runaway <- estimates$table[estimates$is_flat & is_steep(estimates$table, estimates$scaled), ]
  if (nrow(runaway) > 0) {
    warn(
      sprintf("The outcomes are perfectly separated by %s", listed(code(unique(runaway$term)))),
      sprintf(", so there is no finite estimate of %s.", listed(quoted(runaway$name), "or")),
      hint = "Drop that covariate, merge its levels, or fix the coefficient."
    )
  }
  nrow(runaway) > 0
}
