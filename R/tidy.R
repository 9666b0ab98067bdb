#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

# A tibble where that package is loaded, and otherwise the data frame that it also is.
as_tidy <- function(columns) {
  structure(as_frame(as.list(columns), nrow(columns)), class = c("tbl_df", "tbl", "data.frame"))
}

#' Tidy tables of a fit
#'
#' Methods for the generics that broom uses.
#'
#' @param x A fit.
#' @param conf.int,conf.level Whether to add confidence intervals, and their level.
#' @param data The data that the fit was made on, perhaps with further columns.
#' @param newdata,id Other data and their sequences, as in [hmm_loglik()].
#' @param ... Other arguments are ignored, as broom requires, unless they look like misspellings.
#' @return A tibble.
#' * `tidy()`: a row for each `term` of [coef()][coef.hmmkit_model], with its `estimate` and
#'   `std.error`, a Wald `statistic` and `p.value` for regression coefficients, and any `conf.low`
#'   and `conf.high`. Errors are `NA` above 2,000 free parameters, and for a fit without its data.
#' * `glance()`: one row, with `n_states`, `df`, `logLik`, `AIC`, `BIC`, `nobs` and `converged`.
#' * `augment()`: the data, with the Viterbi `.state`, each state's smoothed probability
#'   (`.prob_1` and so on), `.fitted`, and the one-step pseudo-residual `.resid`. With several
#'   variables, the last two have a column for each. A list of sequences also gets `.id`.
#' @examples
#' fit <- hmm_fit(waiting ~ 1, faithful, n_states = 2)
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.hmmkit_fit <- function(
  x,
  conf.int = FALSE, # nolint: object_name_linter.
  conf.level = 0.95, # nolint: object_name_linter.
  ...
) {
  check_not_misspelt(...)
  table <- parameter_table(check_fit(x, "x"))
  has_errors <- holds_data(x) && degrees_of_freedom(x) <= most_covariance_parameters
  errors <- if (has_errors) standard_errors(fit_covariance(x)) else NA_real_
  result <- data.frame(term = table$name, estimate = table$value, std.error = errors)
  result[c("statistic", "p.value")] <- wald_tests(table, result$std.error)
  if (check_flag(conf.int, "conf.int")) {
    level <- check_level(conf.level, arg = "conf.level")
    result[c("conf.low", "conf.high")] <- wald_interval(
      table$value,
      result$std.error,
      table$link,
      level
    )
  }
  as_tidy(result)
}

#' @rdname tidy.hmmkit_fit
#' @export
glance.hmmkit_fit <- function(x, ...) {
  criteria <- fit_criteria(check_fit(x, "x"))
  names(criteria)[names(criteria) == "loglik"] <- "logLik"
  as_tidy(cbind(criteria, nobs = nobs(x), converged = x$converged))
}

#' @rdname tidy.hmmkit_fit
#' @export
augment.hmmkit_fit <- function(x, data = NULL, newdata = NULL, id = NULL, ...) {
  check_not_misspelt(...)
  check_fit(x, "x")
  is_own <- is.null(newdata) && identical(nrow(data), NROW(x[["data"]]))
  spec <- if (is_own) {
    prepare_as_fitted(with_own_rows(x, data), NULL, id)
  } else {
    prepare_as_fitted(x, newdata %||% data, id)
  }
  obs <- spec$obs
  posterior <- state_probabilities(spec)
  added <- c(
    list(.state = as_states(decoded_states(spec, "viterbi"), x$states)),
    prefixed(posterior, ".prob", always = TRUE),
    if (all_responses_have(x, "mean")) prefixed(fitted_columns(spec, posterior), ".fitted"),
    if (all_responses_have(x, "cdf")) prefixed(residual_columns(spec, "forecast"), ".resid")
  )
  data <- as_data_frame(whole(obs$data))
  data <- if (is.data.frame(data)) {
    as.list(data)
  } else {
    stats::setNames(list(if (is.numeric(data)) as.vector(data) else data), response_names(x)[1])
  }
  if (isTRUE(obs$as_list)) {
    data <- c(list(.id = sequence_labels(obs)[sequence_of_rows(obs)]), data)
  }
  data[names(added)] <- lapply(added, in_input_order, obs)
  as_tidy(as_frame(data))
}

# The fit on a table of its own rows, which may have left out the columns that only the fit read.
with_own_rows <- function(fit, data) {
  for (name in intersect(c("id", "known_states", "weights"), names(fit$settings))) {
    column <- fit$settings[[name]]
    if (rlang::is_string(column) && !column %in% colnames(data)) {
      fit$settings[[name]] <- if (name != "weights") column_of(fit$data, column)
    }
  }
  replace(fit, "data", list(data))
}

# Whether the model has a law for some response, and any custom family the function `needed`.
all_responses_have <- function(model, needed) {
  families <- families_of(model)
  any(families != "log_density") &&
    !any(vapply(emissions_of(model)[families == "custom"], function(e) is.null(e[[needed]]), TRUE))
}

prefixed <- function(columns, prefix, always = FALSE) {
  names <- if (ncol(columns) == 1 && !always) prefix else paste0(prefix, "_", colnames(columns))
  stats::setNames(lapply(seq_along(names), function(k) columns[, k]), names)
}
