# The plain recursions in log space, which share nothing with the package. Enumeration checks them.
#
# `logs` is a matrix of log-densities, times by states, with 0 or NA for a missing observation.
# `transition` is a matrix, or a function of t that gives the matrix for the move into t.

log_sum_exp <- function(x) {
  top <- max(x)
  if (top == -Inf) top else top + log(sum(exp(x - top)))
}

oracle_moves <- function(transition) {
  if (is.function(transition)) {
    return(function(t) log(transition(t)))
  }
  moves <- log(unname(as.matrix(transition)))
  function(t) moves
}

oracle_logs <- function(logs) {
  unname(replace(logs, is.na(logs), 0))
}

# Each row is shifted to sum to one, so that rounding does not grow with the log-likelihood.
oracle_forward <- function(initial, transition, logs) {
  moves <- oracle_moves(transition)
  logs <- oracle_logs(logs)
  predicted <- filtered <- logs
  steps <- double(nrow(logs))
  for (t in seq_len(nrow(logs))) {
    predicted[t, ] <- if (t == 1) {
      log(initial)
    } else {
      apply(filtered[t - 1, ] + moves(t), 2, log_sum_exp)
    }
    steps[t] <- log_sum_exp(predicted[t, ] + logs[t, ])
    if (steps[t] == -Inf) {
      return(list(loglik = -Inf))
    }
    filtered[t, ] <- predicted[t, ] + logs[t, ] - steps[t]
  }
  list(loglik = sum(steps), log_predicted = predicted, log_filtered = filtered)
}

# The log of beta, up to a constant in each row.
oracle_backward <- function(transition, logs) {
  moves <- oracle_moves(transition)
  logs <- oracle_logs(logs)
  beta <- array(0, dim(logs))
  for (t in rev(seq_len(nrow(logs) - 1))) {
    row <- apply(t(moves(t + 1)) + logs[t + 1, ] + beta[t + 1, ], 2, log_sum_exp)
    beta[t, ] <- row - max(row)
  }
  beta
}

normalized_rows <- function(logs) {
  exp(logs - apply(logs, 1, log_sum_exp))
}

oracle_loglik <- function(initial, transition, logs) {
  oracle_forward(initial, transition, logs)$loglik
}

# State probabilities given the earlier rows, those and this one, all rows, and all but this one.
oracle_states <- function(initial, transition, logs) {
  forward <- oracle_forward(initial, transition, logs)
  beta <- oracle_backward(transition, logs)
  list(
    loglik = forward$loglik,
    predicted = exp(forward$log_predicted),
    filtered = exp(forward$log_filtered),
    smoothed = normalized_rows(forward$log_filtered + beta),
    left_out = normalized_rows(forward$log_predicted + beta)
  )
}

oracle_viterbi <- function(initial, transition, logs) {
  moves <- oracle_moves(transition)
  logs <- oracle_logs(logs)
  before <- array(0L, dim(logs))
  delta <- log(unname(initial)) + logs[1, ]
  for (t in seq_len(nrow(logs))[-1]) {
    scores <- delta + moves(t)
    before[t, ] <- apply(scores, 2, which.max)
    delta <- scores[cbind(before[t, ], seq_along(delta))] + logs[t, ]
  }
  path <- rep(which.max(delta), nrow(logs))
  for (t in rev(seq_along(path)[-1])) {
    path[t - 1] <- before[t, path[t]]
  }
  list(path = path, log_prob = max(delta))
}

# The log of a path's joint probability with the data.
oracle_score <- function(path, initial, transition, logs) {
  moves <- oracle_moves(transition)
  path <- as.integer(path)
  steps <- vapply(seq_along(path)[-1], function(t) moves(t)[path[t - 1], path[t]], 1)
  sum(log(initial[[path[1]]]), steps, oracle_logs(logs)[cbind(seq_along(path), path)])
}

# Every path as a row of `paths`, with its `log_prob`.
oracle_paths <- function(initial, transition, logs) {
  paths <- unname(as.matrix(expand.grid(rep(list(seq_along(initial)), nrow(logs)))))
  list(paths = paths, log_prob = apply(paths, 1, oracle_score, initial, transition, logs))
}

# Rows of probabilities in which about the share `zeros` of the entries are 0.
random_rows <- function(rows, columns, zeros = 0) {
  x <- matrix(rexp(rows * columns) * (runif(rows * columns) >= zeros), rows)
  x[cbind(seq_len(rows), sample.int(columns, rows, replace = TRUE))] <- 1
  x / rowSums(x)
}

# The log-densities of symbol positions `y`, for a matrix of states by symbols.
symbol_logs <- function(prob, y) {
  t(log(prob))[y, , drop = FALSE]
}
