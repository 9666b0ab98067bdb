#' Covariance and confidence intervals of a fit
#'
#' By default these come from the observed information, which is found by differencing the exact
#' gradient. Intervals are symmetric on the log or logit scale, so they stay in range. An estimate
#' on the boundary, such as a probability of zero, is named in a message and gets `NA`; the others
#' are computed with it held there. Fixed parameters have no variance.
#'
#' The bootstrap is parametric. It draws data from the fit, with the same sequences, covariates and
#' missing values, refits each from the estimates, and gives percentile intervals. A sequence is
#' drawn once, whatever its weight.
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
    lapply(boundary_notes(estimates, rows), inform)
  }
  dimnames(bounds) <- list(table$name, interval_labels(level))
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

# Wald intervals on the log or logit scale, which stay in range.
wald_interval <- function(value, se, link, level) {
  reach <- stats::qnorm((1 + level) / 2) * se
  is_share <- is_probability(link) & se > 0 & !is.na(se)
  is_positive <- link == "log" & se > 0 & !is.na(se)
  p <- pmin(pmax(value[is_share], 1e-300), 1 - 1e-16)
  bound <- function(sign) {
    ends <- value + sign * reach
    ends[is_positive] <- (value * exp(sign * reach / value))[is_positive]
    ends[is_share] <- stats::plogis(stats::qlogis(p) + sign * reach[is_share] / (p * (1 - p)))
    ends
  }
  cbind(pmin(bound(-1), value), pmax(bound(1), value))
}

# The Wald test of each regression coefficient against zero.
wald_tests <- function(table, errors) {
  statistic <- ifelse(table$term != "" & errors > 0, table$value / errors, NA_real_)
  cbind(statistic, 2 * stats::pnorm(-abs(statistic)), deparse.level = 0)
}

interval_labels <- function(level) {
  paste(format(50 * (1 + c(-1, 1) * level), trim = TRUE, digits = 3), "%")
}
