# Small models and expectations that many test files share.

two_state_moves <- rbind(c(0.9, 0.1), c(0.2, 0.8))

model_c <- function() {
  hmm_model(two_state_moves, emit_categorical(cbind(a = c(0.7, 0.1), b = c(0.3, 0.9))))
}

model_g <- function() {
  hmm_model(two_state_moves, emit_normal(c(0, 3), 1))
}

normal_logs <- function(y, mean, sd) {
  cbind(dnorm(y, mean[1], sd[1], log = TRUE), dnorm(y, mean[2], sd[2], log = TRUE))
}

logs_g <- function(y) {
  normal_logs(y, c(0, 3), c(1, 1))
}

# The textbook's boxes and balls, applied to `f`.
with_boxes <- function(f, O = c("R", "W", "R"), ...) {
  A <- rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5))
  B <- cbind(R = c(0.5, 0.4, 0.7), W = c(0.5, 0.6, 0.3))
  f(A, B, c(0.2, 0.4, 0.4), O, ...)
}

# Unlike expect_equal(), this bounds the largest difference and not the mean one.
expect_near <- function(actual, expected, within, relative = FALSE, info = NULL) {
  actual <- as.vector(unlist(actual))
  expected <- as.vector(unlist(expected))
  if (length(actual) != length(expected) || !identical(is.na(actual), is.na(expected))) {
    return(testthat::expect(FALSE, "The lengths or the missing values differ.", info = info))
  }
  gaps <- abs(actual - expected) / if (relative) pmax(abs(expected), 1) else 1
  gaps[is.na(expected) | actual == expected] <- 0
  worst <- which.max(replace(gaps, is.na(gaps), Inf))
  report <- sprintf("Value %d is %.15g, not %.15g.", worst, actual[worst], expected[worst])
  testthat::expect(isTRUE(all(gaps <= within)), report, info = info)
}

# An error of the package's class `kind`, whose message holds each of the texts in `...`.
expect_refusal <- function(expr, kind, ...) {
  error <- testthat::expect_error(expr, class = paste0("hmmkit_error_", kind))
  for (text in c(...)) {
    testthat::expect_match(conditionMessage(error), text, fixed = TRUE)
  }
  invisible(error)
}

printed <- function(x, ...) {
  paste(utils::capture.output(print(x, ...)), collapse = "\n")
}

# Every inference on one sequence against the oracle, at the accuracy that the package promises.
expect_oracle <- function(
  model,
  data,
  logs,
  transition = model$transition,
  info = NULL,
  initial = model$initial
) {
  states <- oracle_states(initial, transition, logs)
  expect_near(hmm_loglik(model, data), states$loglik, 1e-11, relative = TRUE, info = info)
  expect_near(hmm_filter(model, data), states$filtered, 1e-7, info = info)
  expect_near(hmm_smooth(model, data), states$smoothed, 1e-7, info = info)
  path <- hmm_decode(model, data)
  scores <- c(attr(path, "log_prob"), oracle_score(path, initial, transition, logs))
  best <- oracle_viterbi(initial, transition, logs)$log_prob
  expect_near(scores, c(best, best), 1e-11, relative = TRUE, info = info)
}

# Feeds the rows in pieces that end at `ends`, and saves and restores the stream after each.
stream_through <- function(model, data, ends, lag = 0, ...) {
  stream <- hmm_stream(model, lag)
  for (rows in split(seq_len(max(ends)), findInterval(seq_len(max(ends)) - 1, ends))) {
    stream <- unserialize(serialize(update(stream, rows_of(data, rows), ...), NULL))
  }
  stream
}

rows_of <- function(data, rows) {
  if (length(dim(data)) < 2) data[rows] else data[rows, , drop = FALSE]
}

expect_stream <- function(model, data, info = NULL) {
  last <- NROW(data)
  for (lag in c(0, 3)) {
    stream <- stream_through(model, data, c(1, 2, 3, 9, last - 1, last), lag)
    expect_near(stream$loglik, hmm_loglik(model, data), 1e-11, relative = TRUE, info = info)
    expect_near(stream$probs, hmm_smooth(model, data)[last - lag, ], 1e-9, info = info)
    expect_near(stream$filtered, hmm_filter(model, data)[last, ], 1e-9, info = info)
  }
}

# A right model fails this once in ten thousand seeds.
expect_standard_normal <- function(x, info = NULL) {
  testthat::expect_gt(stats::ks.test(x[!is.na(x)], "pnorm")$p.value, 1e-4, label = info)
}
