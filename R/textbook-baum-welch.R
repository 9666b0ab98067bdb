#' The textbook's Baum-Welch algorithm
#'
#' Plain EM from the given start. Each iteration re-estimates
#' \deqn{\pi_i = \gamma_1(i), \quad a_{ij} = \frac{\sum_{t<T} \xi_t(i, j)}{\sum_{t<T} \gamma_t(i)},
#'   \quad b_j(k) = \frac{\sum_{t: o_t = k} \gamma_t(j)}{\sum_t \gamma_t(j)}.}
#' It finds a local maximum. [hmm_fit()] chooses its own starts, and is faster.
#'
#' @inheritParams hmm_forward
#' @param O The observations, or a list of sequences of them.
#' @param max_iter The most iterations.
#' @param tol It stops when an iteration raises the log-likelihood by less than this. With 0, it
#'   runs all `max_iter` iterations.
#' @return A list of the new `A`, `B` and `pi`; their `loglik`; the `trace` of the log-likelihood,
#'   at the start and after each iteration; the number of `iterations`; and whether it `converged`.
#' @examples
#' A <- rbind(c(0.6, 0.4), c(0.5, 0.5))
#' B <- cbind(short = c(0.6, 0.3), long = c(0.4, 0.7))
#' hmm_baum_welch(A, B, c(0.5, 0.5), ifelse(faithful$eruptions > 3, "long", "short"))
#' @export
hmm_baum_welch <- function(A, B, pi, O, max_iter = 1000, tol = 1e-8, ...) {
  check_no_dots(...)
  model <- textbook_model(A, B, pi)
  obs <- textbook_observations(O)
  settings <- list(
    x = model,
    method = "em",
    max_iter = check_count(max_iter, "max_iter", 0),
    tol = tol
  )
  fit <- fit_observations(settings, obs)
  result <- list(A = fit$transition, B = fit$emission$prob, pi = fit$initial)
  structure(
    c(result, fit[c("loglik", "trace", "iterations", "converged")]),
    class = "hmmkit_baum_welch"
  )
}
