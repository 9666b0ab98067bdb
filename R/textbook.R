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
  tidy <- if (nargs() == 4 && ...length() == 0) engine_textbook(A, B, pi, O, forward_result, NULL)
  if (inherits(tidy, "hmmkit_forward")) {
    return(tidy)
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
  path <- integer(nrow(tables$psi))
  last <- tables$log_delta[length(path), ]
  state <- which(last >= max(last) - 5e-13)[1]
  for (t in rev(seq_along(path))) {
    path[t] <- state
    state <- tables$psi[t, state]
  }
  result <- list(
    path = as_states(path, problem$model$states),
    prob = tables$prob,
    log_prob = tables$log_prob,
    delta = exp(tables$log_delta),
    psi = tables$psi,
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
  if (missing(A) || !is_sparse(A)) {
    A <- as_numeric_matrix(A, "A")
  }
  B <- as_numeric_matrix(B, "B")
  build_model(as.matrix(A), categorical_emission(B, "B"), pi, args = c("A", "B", "pi"))
}

textbook_observations <- function(O) {
  if (missing(O)) {
    stop_missing("O")
  }
  as_observations(O, arg = "O")
}

# The checked model, and each observation's position among the symbols and its label.
textbook_problem <- function(A, B, pi, O) {
  model <- textbook_model(A, B, pi)
  obs <- textbook_observations(O)
  if (length(obs$lengths) > 1) {
    abort(
      "data",
      "`O` must be one sequence, not a list of ",
      length(obs$lengths),
      ".",
      hint = "For many sequences, use `hmm_model()` with `hmm_loglik()` or `hmm_decode()`."
    )
  }
  spec <- make_spec(model, obs)$emissions[[1]]
  positions <- spec$codes[match(unclass(whole(spec$y)), spec$keys)]
  positions[positions > spec$symbols] <- NA
  list(
    model = model,
    obs = obs,
    positions = positions,
    labels = emission_symbols(model$emission)[positions]
  )
}

textbook_tables <- function(problem, template) {
  model <- problem$model
  initial <- stats::setNames(model$initial, model$states)
  prob <- unname(model$emission$prob)
  checked(engine_textbook(
    unname(model$transition),
    prob,
    initial,
    problem$positions,
    template,
    problem$labels
  ))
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

#' The textbook's posterior probabilities and expected counts
#'
#' \deqn{\gamma_t(i) = \alpha_t(i) \beta_t(i) / P(O), \quad
#'   \xi_t(i, j) = \alpha_t(i) a_{ij} b_j(o_{t+1}) \beta_{t+1}(j) / P(O)}
#'
#' @inheritParams hmm_forward
#' @return A list of `gamma` (times by states) and `log_gamma`; `xi`, an array indexed `[t, i, j]`
#'   for all times but the last; and the expected number of `visits` to each state, of `departures`
#'   from it (visits before the last time), and of `transitions` between each pair.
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
    # Each time is normalised by its own sum, which cancels the rounding in long sums of logs.
    normalised <- function(logs) {
      logs <- logs - logs[cbind(seq_len(nrow(logs)), max.col(logs, "first"))]
      logs - log(rowSums(exp(logs)))
    }
    log_gamma <- normalised(log_alpha + log_beta)
    onward <- (log_beta + log_emitted(problem))[-1, rep(seq_len(n), each = n), drop = FALSE]
    log_xi <- onward + c(log_alpha[-last, ]) + rep(log(problem$model$transition), each = last - 1)
    xi <- array(
      exp(normalised(log_xi)),
      c(last - 1, n, n),
      list(t = NULL, from = states, to = states)
    )
    gamma <- exp(log_gamma)
    result <- list(
      gamma = gamma,
      xi = xi,
      visits = colSums(gamma),
      departures = colSums(gamma[-last, , drop = FALSE]),
      transitions = colSums(xi),
      log_gamma = log_gamma
    )
    structure(result, class = "hmmkit_posterior", observed = problem$labels)
  })
}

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
      "There are ",
      n,
      "^",
      last,
      " paths, and the limit is a million (",
      big(most_enumerated_paths),
      ").",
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
#' @param tol It stops when an iteration raises the log-likelihood by less than this. With 0, it runs
#'   all `max_iter` iterations.
#' @return A list of the new `A`, `B` and `pi`; their `loglik`; the `trace` of the log-likelihood, at
#'   the start and after each iteration; the number of `iterations`; and whether it `converged`.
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
