#' The textbook's forward, backward and Viterbi tables
#'
#' These take a model as the textbook writes it, \eqn{\lambda = (A, B, \pi)}, and return the whole
#' working, unscaled, so that it can be checked by hand. Each result prints as a table.
#'
#' \deqn{\alpha_1(i) = \pi_i b_i(o_1), \quad
#'   \alpha_{t+1}(j) = \sum_i \alpha_t(i) a_{ij} \, b_j(o_{t+1})}
#' \deqn{\beta_T(i) = 1, \quad \beta_t(i) = \sum_j a_{ij} b_j(o_{t+1}) \beta_{t+1}(j)}
#' \deqn{\delta_1(i) = \pi_i b_i(o_1), \quad
#'   \delta_{t+1}(j) = \max_i \delta_t(i) a_{ij} \, b_j(o_{t+1})}
#'
#' On long sequences the probabilities underflow to 0. Their logs do not, and the printed tables are
#' made from the logs. For large data, use [hmm_model()] with [hmm_loglik()] or [hmm_decode()].
#'
#' @param A The transition matrix. Rows are "from", and columns "to".
#' @param B The emission matrix, states by symbols. Its column names are the symbols.
#' @param pi The distribution of the first state.
#' @param O The observations: labels, or positions among the columns of `B`. `NA` is missing.
#' @param ... Must be empty.
#' @return A list.
#' * `hmm_forward()`: `alpha`, a list in which `alpha[[t]][i]` is \eqn{\alpha_t(i)}; `log_alpha`, a
#'   matrix of times by states; `prob`, which is \eqn{P(O \mid \lambda)}; and its log, `loglik`.
#' * `hmm_backward()`: `beta`, `log_beta`, `prob` and `loglik`, likewise.
#' * `hmm_viterbi()`: the best `path`, a factor; its joint `prob` with `O`, and `log_prob`; and the
#'   matrices `delta`, `log_delta` and `psi`. `psi[t, j]` is the best state before `j` at time `t`,
#'   and 0 at the first. Ties go to the lowest state.
#' @seealso [hmm_posterior()], [hmm_enumerate()] and [hmm_baum_welch()].
#' @examples
#' A <- rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5))
#' B <- cbind(red = c(0.5, 0.4, 0.7), white = c(0.5, 0.6, 0.3))
#' pi <- c(0.2, 0.4, 0.4)
#' O <- c("red", "white", "red")
#'
#' hmm_forward(A, B, pi, O)
#' hmm_backward(A, B, pi, O)$beta[[1]]
#' hmm_viterbi(A, B, pi, O)
#' @export
hmm_forward <- function(A, B, pi, O, ...) {
  # The engine takes tidy input as it is, since on a few steps the checks cost more than the work.
  if (...length() == 0 && !(missing(A) || missing(B) || missing(pi) || missing(O))) {
    result <- engine_textbook(list(A, B, pi, O, forward_result))
    if (inherits(result, "hmmkit_forward")) {
      return(result)
    }
  }
  check_no_dots(...)
  textbook_tables(textbook_problem(A, B, pi, O), forward_result)
}

#' @rdname hmm_forward
#' @export
hmm_backward <- function(A, B, pi, O, ...) {
  check_no_dots(...)
  textbook_tables(textbook_problem(A, B, pi, O), backward_result)
}

#' @rdname hmm_forward
#' @export
hmm_viterbi <- function(A, B, pi, O, ...) {
  check_no_dots(...)
  problem <- textbook_problem(A, B, pi, O)
  tables <- textbook_tables(problem, viterbi_result)
  check_possible(tables$log_delta, problem)
  psi <- tables$psi
  path <- integer(nrow(psi))
  last <- tables$log_delta[length(path), ]
  # Paths that tie by hand can differ in the last bits of their logs.
  state <- which(last >= max(last) - 5e-13)[1]
  for (t in rev(seq_along(path))) {
    path[t] <- state
    state <- psi[[t, state]]
  }
  result <- list(
    path = as_states(path, problem$model$states),
    prob = tables$prob,
    log_prob = tables$log_prob,
    delta = exp(tables$log_delta),
    psi = psi,
    log_delta = tables$log_delta
  )
  structure(result, class = "hmmkit_viterbi", observed = problem$labels)
}

# The engine fills in copies of these.
result_template <- function(names, class) {
  structure(vector("list", 4), names = names, class = class)
}
forward_result <- result_template(c("alpha", "log_alpha", "prob", "loglik"), "hmmkit_forward")
backward_result <- result_template(c("beta", "log_beta", "prob", "loglik"), "hmmkit_backward")
viterbi_result <- result_template(c("psi", "log_delta", "prob", "log_prob"), "hmmkit_viterbi")

textbook_model <- function(A, B, pi) {
  if (missing(pi)) {
    stop_missing("pi")
  }
  build_model(A, categorical_emission(B, "B"), pi, args = c("A", "B", "pi"))
}

most_densified_states <- 2000

# The tables are worked out from every entry of `A`.
with_dense_transition <- function(model) {
  n <- length(model$states)
  if (isS4(model$transition) && n > most_densified_states) {
    abort(
      "memory",
      sprintf("The tables need `A` as a dense matrix, which would take %s.", bytes(8 * n^2)),
      hint = "`hmm_model()` keeps it sparse, for `hmm_loglik()`, `hmm_smooth()` and `hmm_decode()`."
    )
  }
  model$transition <- as.matrix(model$transition)
  model
}

textbook_observations <- function(O) {
  if (missing(O)) {
    stop_missing("O")
  }
  as_observations(O, arg = "O")
}

# The checked model, and each observation's position among the symbols and its label.
textbook_problem <- function(A, B, pi, O) {
  model <- with_dense_transition(textbook_model(A, B, pi))
  obs <- textbook_observations(O)
  if (length(obs$lengths) > 1) {
    abort(
      "data",
      sprintf("`O` must be one sequence, not a list of %s.", length(obs$lengths)),
      hint = "For many sequences, use `hmm_model()` with `hmm_loglik()` or `hmm_decode()`."
    )
  }
  positions <- symbol_positions(make_spec(model, obs)$emissions[[1]])
  list(
    model = model,
    obs = obs,
    positions = positions,
    labels = emission_symbols(model$emission)[positions]
  )
}

textbook_tables <- function(problem, template) {
  model <- problem$model
  A <- unname(model$transition)
  B <- unname(model$emission$prob)
  pi <- stats::setNames(model$initial, model$states)
  checked(engine_textbook(list(A, B, pi, problem$positions, template, problem$labels)))
}

check_possible <- function(logs, problem) {
  if (max(logs[nrow(logs), ]) == -Inf) {
    stop_impossible(problem$obs, which(rowSums(logs > -Inf) == 0)[1])
  }
}

# Times by states: the log of each state's chance of emitting each observation.
log_emitted <- function(problem) {
  logs <- t(log(problem$model$emission$prob))[problem$positions, , drop = FALSE]
  unname(replace(logs, is.na(logs), 0))
}
