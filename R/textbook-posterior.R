#' The textbook's posterior probabilities and expected counts
#'
#' \deqn{\gamma_t(i) = \alpha_t(i) \beta_t(i) / P(O), \quad
#'   \xi_t(i, j) = \alpha_t(i) a_{ij} b_j(o_{t+1}) \beta_{t+1}(j) / P(O)}
#'
#' @inheritParams hmm_forward
#' @return A list of `gamma` (times by states) and `log_gamma`; `xi`, an array indexed `[t, i, j]`
#'   for all times but the last; and the expected number of `visits` to each state, of `departures`
#'   from it (visits before the last time), and of `transitions` between each pair, with
#'   `log_transitions`.
#' @examples
#' A <- rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5))
#' B <- cbind(red = c(0.5, 0.4, 0.7), white = c(0.5, 0.6, 0.3))
#' hmm_posterior(A, B, c(0.2, 0.4, 0.4), c("red", "white", "red"))
#' @export
hmm_posterior <- function(A, B, pi, O, ...) {
  check_no_dots(...)
  problem <- textbook_problem(A, B, pi, O)
  states <- problem$model$states
  n <- length(states)
  last <- length(problem$positions)
  check_size(as.double(last) * n^2, "`xi`")
  log_alpha <- textbook_tables(problem, forward_result)$log_alpha
  check_possible(log_alpha, problem)
  log_beta <- textbook_tables(problem, backward_result)$log_beta
  allocating("`xi`", {
    log_gamma <- normalized_logs(log_alpha + log_beta)
    onward <- (log_beta + log_emitted(problem))[-1, rep(seq_len(n), each = n), drop = FALSE]
    log_moves <- rep(log(problem$model$transition), each = last - 1)
    log_xi <- normalized_logs(onward + c(log_alpha[-last, ]) + log_moves)
    pairs <- list(from = states, to = states)
    log_transitions <- matrix(log_column_sums(log_xi), n, dimnames = pairs)
    gamma <- exp(log_gamma)
    result <- list(
      gamma = gamma,
      xi = array(exp(log_xi), c(last - 1, n, n), c(list(t = NULL), pairs)),
      visits = colSums(gamma),
      departures = colSums(gamma[-last, , drop = FALSE]),
      transitions = exp(log_transitions),
      log_gamma = log_gamma,
      log_transitions = log_transitions
    )
    structure(result, class = "hmmkit_posterior", observed = problem$labels)
  })
}

# Each time is normalised by its own sum, which cancels the rounding in long sums of logs.
normalized_logs <- function(logs) {
  logs <- logs - row_maxima(logs)
  logs - log(rowSums(exp(logs)))
}

log_sum <- function(logs) {
  top <- max(logs, -Inf)
  if (top == -Inf) top else top + log(sum(exp(logs - top)))
}

log_column_sums <- function(logs) {
  vapply(seq_len(ncol(logs)), function(k) log_sum(logs[, k]), 1)
}
