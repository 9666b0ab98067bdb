#' Parameters, log-likelihood and size of a fit
#'
#' `coef()` lists every parameter on its natural scale, including probabilities that follow from
#' the rest of their row. Names are like `"transition[1,2]"` and `"lambda[2]"`, with the response in
#' front if there are several (`"rt.sd[1]"`) and the term behind for a regression coefficient
#' (`"mean[1]:x"`, on the scale of the link).
#'
#' The degrees of freedom leave out what is fixed, tied or a structural zero. `nobs()` counts the
#' rows with an observed response, under the sequences' weights. [AIC()] and [BIC()] use both.
#'
#' @param object A fit or, for `coef()`, any model.
#' @param ... Unused.
#' @return A named vector, an object of class `logLik`, or a number.
#' @examples
#' fit <- hmm_fit(faithful$waiting, n_states = 2)
#' coef(fit)
#' logLik(fit)
#' c(AIC(fit), BIC(fit), nobs(fit))
#' @export
coef.hmmkit_model <- function(object, ...) {
  check_model(object, "object")
  table <- reading("model", parameter_table(object))
  stats::setNames(table$value, table$name)
}

#' @rdname coef.hmmkit_model
#' @export
logLik.hmmkit_fit <- function(object, ...) {
  check_fit(object, "object")
  structure(object$loglik, df = degrees_of_freedom(object), nobs = nobs(object), class = "logLik")
}

degrees_of_freedom <- function(fit) {
  table <- reading("fit", parameter_table(fit))
  length(free_directions(table, fit$constraints$ties, held_parameters(fit, table))$index)
}

#' @rdname coef.hmmkit_model
#' @export
nobs.hmmkit_fit <- function(object, ...) {
  check_fit(object, "object")
  object[["nobs"]] %||% count_observed(prepare_as_fitted(object))
}

count_observed <- function(spec) {
  responses <- spec$emissions[seq_along(emissions_of(spec$model))]
  is_complete <- function(own) is.null(own$design) && any(own$summary["missing", ] == 0)
  weights <- spec$weights %||% rep(1L, length(spec$lengths))
  if (any(vapply(responses, is_complete, TRUE))) {
    return(sum(weights * spec$lengths))
  }
  is_observed <- Reduce(`|`, lapply(responses, observed_rows))
  if (is.null(spec$weights)) sum(is_observed) else sum(row_weights(spec)[is_observed])
}

describe_outcome <- function(fit) {
  paste0(
    if (fit$converged) "converged after " else "stopped, not converged, after ",
    counted(fit$iterations, "iteration"),
    if (nrow(fit$starts) > 1) paste0("; best of ", nrow(fit$starts), " starts")
  )
}

print_fit_header <- function(fit) {
  loglik <- paste("Log-likelihood", format(fit$loglik, nsmall = 2))
  say(loglik, " on ", degrees_of_freedom(fit), " df; ", describe_outcome(fit))
}

holds_data <- function(...) {
  all(vapply(list(...), function(fit) !is.null(fit[["data"]]), TRUE))
}

fit_criteria <- function(fit) {
  loglik <- logLik(fit)
  data.frame(
    n_states = length(fit$states),
    df = attr(loglik, "df"),
    loglik = fit$loglik,
    AIC = stats::AIC(loglik),
    BIC = stats::BIC(loglik)
  )
}

check_fit <- function(fit, arg) {
  check_model(fit, arg)
  is_intact <- all(
    inherits(fit, "hmmkit_fit"),
    vapply(list(fit[["loglik"]], fit[["iterations"]], fit[["nobs"]] %||% 0), is_number, TRUE),
    rlang::is_bool(fit[["converged"]]),
    is.numeric(fit[["occupancy"]]) && !anyNA(fit$occupancy),
    length(fit[["occupancy"]]) == length(fit$states),
    is.data.frame(fit[["starts"]]),
    is.list(fit[["settings"]])
  )
  if (!is_intact) {
    stop_argument(arg, "an intact fit from `hmm_fit()`", fit)
  }
  check_constraints(fit, arg)
}

own_data <- function(fit) {
  fit[["data"]] %||%
    abort(
      "data",
      "This fit does not hold its data, which the workers of a cluster loaded.",
      hint = "`hmm_fit(fit, data, max_iter = 0)` gives the same fit with its data."
    )
}
