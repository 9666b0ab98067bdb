#' Your own family, or log-densities that you have computed
#'
#' `emit_custom()` makes a family from vectorised R functions. Each gets `par`, a named list with
#' one state's parameters, and never sees a missing value. To fit it with automatic starts, pass it
#' as `family` in [hmm_fit()], with one value for each parameter. Such fits use plain EM.
#'
#' With `emit_log_density()`, the data are themselves a matrix of log-densities, with a row for each
#' observation and a column for each state. A row of `NA` is a missing observation.
#'
#' @param parameters A named list of numeric vectors, each with a value for every state.
#' @param log_density `function(y, par)`, which returns the log-density of each observation.
#' @param fit `function(y, weights, par)`, which returns a named list of the parameters that
#'   maximise the weighted log-likelihood. Without it, a fit leaves the parameters as they are.
#' @param draw `function(n, par)`, which returns `n` random values. It is needed for simulation and
#'   for forecast intervals.
#' @param cdf `function(y, par)`, the distribution function. It is needed for residuals.
#' @param mean `function(par)`, the mean. It is needed for fitted values, and makes forecast means
#'   exact.
#' @param discrete Whether the values are whole numbers, so that residuals are randomised.
#' @param ... Must be empty.
#' @return An object of class `hmmkit_emission`.
#' @examples
#' exponential <- emit_custom(
#'   parameters = list(rate = 1),
#'   log_density = function(y, par) dexp(y, par$rate, log = TRUE),
#'   fit = function(y, weights, par) list(rate = sum(weights) / sum(weights * y)),
#'   draw = function(n, par) rexp(n, par$rate)
#' )
#' hmm_fit(sunspot.year + 1, n_states = 2, family = exponential, n_starts = 2)
#'
#' logs <- cbind(dnorm(Nile, 1100, 125, log = TRUE), dnorm(Nile, 850, 125, log = TRUE))
#' hmm_segments(hmm_model(rbind(c(0.99, 0.01), c(0.01, 0.99)), emit_log_density()), logs)
#' @export
emit_custom <- function(
  parameters,
  log_density,
  fit = NULL,
  draw = NULL,
  cdf = NULL,
  mean = NULL,
  discrete = FALSE,
  ...
) {
  check_no_dots(...)
  if (missing(parameters)) {
    stop_missing("parameters")
  }
  if (!is.list(parameters) || !rlang::is_dictionaryish(parameters) || length(parameters) == 0) {
    stop_argument("parameters", "a list of numeric vectors with distinct names", parameters)
  }
  values <- Map(check_state_values, parameters, names(parameters), "identity")
  new_emission(
    "custom",
    list(
      parameters = align_fields(values),
      log_density = check_function(log_density, "log_density", optional = FALSE),
      fit = check_function(fit, "fit"),
      draw = check_function(draw, "draw"),
      cdf = check_function(cdf, "cdf"),
      mean = check_function(mean, "mean"),
      discrete = check_flag(discrete, "discrete")
    )
  )
}

#' @rdname emit_custom
#' @export
emit_log_density <- function(...) {
  check_no_dots(...)
  new_emission("log_density", list())
}

custom_par <- function(emission, state) {
  lapply(emission$parameters, function(values) unname(values[state]))
}

# Calls one of a custom family's functions for one state, and checks that it gives `size` numbers.
call_custom <- function(emission, name, state, size, ...) {
  f <- emission[[name]]
  if (!is.function(f)) {
    abort(
      "model",
      sprintf("This needs the custom family's `%s` function.", name),
      hint = "Give it in `emit_custom()`."
    )
  }
  what <- sprintf("The custom family's `%s` function", name)
  value <- blaming("model", paste(what, "failed."), f(..., custom_par(emission, state)))
  if (name == "fit") {
    value <- unlist(as.list(value)[names(emission$parameters)])
  }
  least <- if (name == "log_density") -Inf else -.Machine$double.xmax
  if (!is.numeric(value) || length(value) != size || !isTRUE(all(value >= least & value < Inf))) {
    abort(
      "model",
      sprintf("%s must return %s, none NA, NaN or Inf. ", what, counted(size, "number")),
      sprintf("For state %s it gave %s.", state, describe(value))
    )
  }
  as.double(value)
}

# Rows by states, and NA in the rows where `y` is missing.
custom_by_state <- function(emission, name, y) {
  seen <- which(stats::complete.cases(y))
  values <- matrix(NA_real_, NROW(y), length(emission$parameters[[1]]))
  for (state in seq_len(ncol(values) * (length(seen) > 0))) {
    values[seen, state] <- call_custom(emission, name, state, length(seen), take(y, seen))
  }
  values
}
