most_enumerated_paths <- 1e6

#' Every path of states, with its probability
#'
#' The direct method: \eqn{P(O)} is the sum of \eqn{P(O, I)} over all \eqn{N^T} paths \eqn{I}, and
#' the best path is the largest term. It refuses more than a million paths.
#'
#' @inheritParams hmm_forward
#' @return A data frame with a row for each path: a factor for each time (`t1`, `t2` and so on), and
#'   then `prob`, the path's joint probability with `O`.
#' @examples
#' A <- rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5))
#' B <- cbind(red = c(0.5, 0.4, 0.7), white = c(0.5, 0.6, 0.3))
#' paths <- hmm_enumerate(A, B, c(0.2, 0.4, 0.4), c("red", "white", "red"))
#' paths
#' sum(paths$prob)
#' @export
hmm_enumerate <- function(A, B, pi, O, ...) {
  check_no_dots(...)
  problem <- textbook_problem(A, B, pi, O)
  model <- problem$model
  n <- length(model$states)
  last <- length(problem$positions)
  if (n^last > most_enumerated_paths) {
    abort(
      "memory",
      sprintf("There are %s^%s paths, ", n, last),
      sprintf("and the limit is a million (%s).", big(most_enumerated_paths)),
      hint = "`hmm_forward()` gives their sum, and `hmm_viterbi()` the best, without listing them."
    )
  }
  emitted <- log_emitted(problem)
  paths <- lapply(seq_len(last), function(t) {
    rep(seq_len(n), each = n^(last - t), times = n^(t - 1))
  })
  logs <- log(unname(model$initial))[paths[[1]]] + emitted[1, paths[[1]]]
  for (t in seq_len(last)[-1]) {
    logs <- logs + log(model$transition[cbind(paths[[t - 1]], paths[[t]])]) + emitted[t, paths[[t]]]
  }
  columns <- stats::setNames(lapply(paths, as_states, model$states), paste0("t", seq_len(last)))
  result <- as_frame(c(columns, list(prob = exp(logs))))
  structure(result, class = c("hmmkit_paths", "data.frame"), log_prob = logs)
}
