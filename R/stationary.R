#' Stationary distribution
#'
#' The distribution \eqn{\delta} with \eqn{\delta A = \delta}: the long-run share of time in each
#' state. It is an error if the chain has more than one. For a fit with transition covariates it is
#' that of `model$transition`, the matrix at their average; [predict()][predict.hmmkit_model] gives
#' it at other values.
#'
#' @inheritParams hmm_loglik
#' @return A probability for each state, named.
#' @examples
#' hmm_stationary(hmm_fit(faithful$waiting, n_states = 2))
#' @export
hmm_stationary <- function(model, ...) {
  check_no_dots(...)
  check_model(model)
  stats::setNames(stationary_of(model$transition, model), model$states)
}

stationary_of <- function(transition, model = NULL) {
  n <- nrow(transition)
  pattern <- transition_pattern(list(transition = transition))
  spec <- list(
    n = n,
    lengths = integer(),
    transition = pattern,
    model = model,
    parameters = c(rep(1 / n, n), pattern$x %||% transition)
  )
  checked(engine_stationary(spec), spec)
}
