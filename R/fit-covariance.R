# The covariance of the estimates, from the observed information.

most_covariance_parameters <- 2000

# Estimates at the edge of their range, where the likelihood is not a parabola.
is_on_boundary <- function(table, rows) {
  edge <- ifelse(table$field == "initial", 1e-5, min(1e-5, 1e-2 / rows))
  is_probability <- table$link %in% c("simplex", "logit")
  is_rate <- table$link == "log" & table$field %in% c("lambda", "mu", "kappa")
  is_limit <- table$link == "log" &
    (table$field == "size" & table$value > 1e6 | table$field == "df" & table$value > 1e4)
  (is_probability | is_rate) &
    table$value < edge |
    table$link == "logit" & table$value > 1 - edge |
    is_limit
}

refit_problem <- function(fit) {
  blocks <- model_blocks(fit)
  spec <- make_spec(
    fit,
    model_observations(fit, NULL, NULL),
    NULL,
    fit$settings[["unknown"]] %||% "error",
    blocks
  )
  if (!identical(fit$constraints$count, length(spec$parameters))) {
    explain_model(fit, "constraints")
  }
  control <- replace(fit_control(fit$settings), "method", "auto")
  problem <- fit_problem(fit, blocks, spec, fit$constraints, control)
  if (length(problem$customs) > 0) {
    with_remote(problem, custom_expectation(problem, TRUE), "nothing")
  } else {
    problem
  }
}

# `root` has a column for each direction that the data determine, and `tcrossprod(root)` is the
# covariance. Parameters on the boundary are held there, and those that move along a direction in
# which the likelihood is flat have no standard error.
fit_covariance <- function(fit) {
  problem <- refit_problem(fit)
  table <- parameter_table(fit, problem$blocks)
  held <- held_parameters(fit, table)
  on_boundary <- setdiff(which(is_on_boundary(table, problem$spec$obs$rows)), held)
  directions <- free_directions(table, fit$constraints$ties, c(held, on_boundary))
  if (length(directions$index) > most_covariance_parameters) {
    abort(
      "memory",
      "The fit has ",
      big(length(directions$index)),
      " free parameters, and standard errors are limited to ",
      big(most_covariance_parameters),
      "."
    )
  }
  information <- engine_information(problem$spec, problem$plan, directions$index, directions$by)
  if (inherits(information, "hmmkit_failure")) {
    stop_fit(list(stopped_by = information), problem, NULL)
  }
  basis <- matrix(0, nrow(table), length(directions$index))
  basis[cbind(
    as.integer(unlist(directions$index)),
    rep(seq_len(ncol(basis)), lengths(directions$index))
  )] <- unlist(directions$by)
  is_unitless <- table$link[vapply(directions$index, `[`, 1L, 1)] == "coefficient"
  split <- split_information(information, is_unitless)
  in_user_units <- function(x) {
    vapply(seq_len(ncol(x)), function(k) to_user_units(x[, k], problem$scalings), double(nrow(x)))
  }
  # A probability that is one because the rest of its row is on the boundary is there too.
  is_stuck <- rowSums(basis != 0) == 0 & table$row %in% stats::na.omit(table$row[on_boundary])
  list(
    table = table,
    scaled = problem$spec$parameters,
    root = matrix(in_user_units(basis %*% split$root), nrow(table)),
    is_flat = rowSums(abs(basis %*% split$flat) > 0.03) > 0,
    on_boundary = seq_len(nrow(table)) %in% setdiff(c(on_boundary, which(is_stuck)), held)
  )
}

# An inverse square root on the directions with positive curvature, and the other directions.
split_information <- function(information, is_unitless) {
  if (nrow(information) == 0) {
    return(list(root = information, flat = information))
  }
  information[!is.finite(information)] <- 0
  # Scaling by the diagonal would hide a coefficient that the data say nothing about.
  scale <- sqrt(pmax(abs(diag(information)), ifelse(is_unitless, 100, 1e-300)))
  spectrum <- eigen(information / outer(scale, scale), symmetric = TRUE)
  is_curved <- spectrum$values > 1e-7
  root <- spectrum$vectors[, is_curved, drop = FALSE] /
    outer(scale, sqrt(spectrum$values[is_curved]))
  list(root = root, flat = spectrum$vectors[, !is_curved, drop = FALSE])
}

standard_errors <- function(estimates) {
  replace(sqrt(rowSums(estimates$root^2)), estimates$on_boundary | estimates$is_flat, NA)
}

boundary_notes <- function(estimates) {
  note <- function(is_named, why) {
    if (any(is_named)) {
      paste0(why, ", so without a standard error: ", listed(estimates$table$name[is_named]), ".")
    }
  }
  c(
    note(estimates$on_boundary, "On the boundary"),
    note(estimates$is_flat, "Not determined by the data")
  )
}

# Wald intervals on the log or logit scale, which stay in range.
wald_interval <- function(value, se, link, level) {
  reach <- stats::qnorm((1 + level) / 2) * se
  is_probability <- link %in% c("simplex", "logit") & se > 0 & !is.na(se)
  is_positive <- link == "log" & se > 0 & !is.na(se)
  bound <- function(sign) {
    ends <- value + sign * reach
    ends[is_positive] <- (value * exp(sign * reach / value))[is_positive]
    p <- pmin(value[is_probability], 1)
    ends[is_probability] <- stats::plogis(
      stats::qlogis(p) + sign * pmin(reach[is_probability] / (p * (1 - p)), 1e3)
    )
    ends
  }
  cbind(bound(-1), bound(1))
}

# Estimates from data drawn from the fit, with its sequences, covariates and missing values.
bootstrap_estimates <- function(fit, n_boot) {
  obs <- model_observations(fit, NULL, NULL)
  if (any(vapply(emissions_of(fit), `[[`, "", "family") == "log_density")) {
    abort("model", "Log-densities cannot be simulated, so there is no bootstrap for them.")
  }
  gaps <- lapply(seq_along(emissions_of(fit)), function(k) {
    x <- whole(raw_response(k, fit, obs))
    c(if (is_text(x)) is_missing_value(x) else is.na(x))
  })
  sizes <- binomial_sizes(fit, obs)
  sizes <- lapply(sizes, function(size) if (!is.null(size)) replace(size, is.na(size), 1))
  control <- fit_control(fit$settings)
  blocks <- model_blocks(fit)
  # An estimate on the boundary could never leave it.
  lifted <- which(
    is_on_boundary(parameter_table(fit, blocks), obs$rows) & block_links(blocks) == "simplex"
  )
  lifted <- setdiff(lifted, fit$constraints$structural)
  refit <- function(replicate) {
    drawn <- draw_responses(fit, obs, sizes)
    sample <- obs
    sample$responses <- Map(
      function(x, gaps) replace(in_input_order(x, obs), gaps, NA),
      drawn$responses,
      gaps
    )
    if (!is.null(obs$known)) {
      sample$known <- replace(
        as_states(in_input_order(drawn$states, obs), fit$states),
        is_missing_value(obs$known),
        NA
      )
    }
    problem <- fit_problem(
      fit,
      blocks,
      make_spec(fit, sample, blocks = blocks),
      fit$constraints,
      control
    )
    problem$spec$parameters[lifted] <- pmax(problem$spec$parameters[lifted], 1e-10 / length(lifted))
    to_user_units(run_fit(problem, FALSE, control, NULL)$parameters, problem$scalings)
  }
  t(matrix(vapply(seq_len(n_boot), refit, flatten(blocks)), ncol = n_boot))
}

#' Covariance and confidence intervals of a fit
#'
#' By default these come from the observed information, which is found by differencing the exact
#' gradient. Intervals are symmetric on the log or logit scale, so they stay in range. An estimate on
#' the boundary, such as a probability of zero, is named in a message and gets `NA`; the others are
#' computed with it held there. Fixed parameters have no variance.
#'
#' The bootstrap is parametric. It draws data from the fit, with the same sequences, covariates and
#' missing values, refits each from the estimates, and gives percentile intervals.
#'
#' @param object A fit.
#' @param parm Names, blocks or positions of parameters; all by default.
#' @param level The confidence level.
#' @param method `"information"` or `"bootstrap"`.
#' @param n_boot The number of bootstrap samples.
#' @param ... Must be empty.
#' @return A matrix, whose rows are named as in [coef()][coef.hmmkit_model].
#' @examples
#' fit <- hmm_fit(as.vector(discoveries), n_states = 2, family = "poisson", initial = "stationary")
#' sqrt(diag(vcov(fit)))
#' confint(fit, "lambda")
#' confint(fit, "lambda", method = "bootstrap", n_boot = 50)
#' @export
vcov.hmmkit_fit <- function(object, ..., method = c("information", "bootstrap"), n_boot = 200) {
  check_no_dots(...)
  check_fit(object, "object")
  if (check_choice(method, c("information", "bootstrap"), "method") == "bootstrap") {
    covariance <- stats::cov(bootstrap_estimates(object, check_count(n_boot, "n_boot", 2, 1e6)))
  } else {
    estimates <- fit_covariance(object)
    lapply(boundary_notes(estimates), inform)
    covariance <- tcrossprod(estimates$root * ifelse(is.na(standard_errors(estimates)), NA, 1))
  }
  dimnames(covariance) <- rep(list(names(coef(object))), 2)
  covariance
}

#' @rdname vcov.hmmkit_fit
#' @importFrom stats confint
#' @export
confint.hmmkit_fit <- function(
  object,
  parm,
  level = 0.95,
  ...,
  method = c("information", "bootstrap"),
  n_boot = 200
) {
  check_no_dots(...)
  check_fit(object, "object")
  probs <- (1 + c(-1, 1) * check_level(level)) / 2
  table <- parameter_table(object)
  rows <- if (missing(parm)) seq_len(nrow(table)) else chosen_parameters(parm, table)
  if (check_choice(method, c("information", "bootstrap"), "method") == "bootstrap") {
    draws <- bootstrap_estimates(object, check_count(n_boot, "n_boot", 2, 1e6))
    bounds <- t(apply(draws, 2, stats::quantile, probs, names = FALSE))
  } else {
    estimates <- fit_covariance(object)
    bounds <- wald_interval(table$value, standard_errors(estimates), table$link, level)
    estimates[c("on_boundary", "is_flat")] <- lapply(
      estimates[c("on_boundary", "is_flat")],
      `&`,
      seq_len(nrow(table)) %in% rows
    )
    lapply(boundary_notes(estimates), inform)
  }
  dimnames(bounds) <- list(table$name, paste(format(100 * probs, trim = TRUE, digits = 3), "%"))
  bounds[rows, , drop = FALSE]
}

chosen_parameters <- function(parm, table) {
  if (is.character(parm) && !anyNA(parm)) {
    return(unlist(lapply(parm, select_parameters, table = table, arg = "parm")))
  }
  if (!is.numeric(parm) || !all(parm %in% seq_len(nrow(table)))) {
    stop_argument("parm", "names or positions of parameters", parm)
  }
  parm
}
