test_that("the oracle agrees with enumeration", {
  set.seed(1)
  for (n in 1:3) {
    for (last in c(1, 2, 5)) {
      initial <- random_rows(1, n, 0.3)[1, ]
      by_step <- replicate(last, random_rows(n, n, 0.3), simplify = FALSE)
      logs <- matrix(rnorm(last * n, sd = 3), last)
      logs[seq_len(last) == 3, ] <- NA
      for (transition in list(by_step[[1]], function(t) by_step[[t]])) {
        every <- oracle_paths(initial, transition, logs)
        state_at <- function(t, used) {
          logs[-used, ] <- 0
          chances <- exp(oracle_paths(initial, transition, logs)$log_prob)
          vapply(seq_len(n), function(i) sum(chances[every$paths[, t] == i]), 1) / sum(chances)
        }
        states <- oracle_states(initial, transition, logs)
        expect_equal(states$loglik, log(sum(exp(every$log_prob))), tolerance = 1e-13)
        t <- min(last, 2)
        none <- last + 1
        expect_equal(states$predicted[t, ], state_at(t, c(seq_len(t - 1), none)))
        expect_equal(states$filtered[t, ], state_at(t, seq_len(t)))
        expect_equal(states$smoothed[t, ], state_at(t, seq_len(last)))
        expect_equal(states$left_out[t, ], state_at(t, seq_len(none)[-t]))
        best <- oracle_viterbi(initial, transition, logs)
        expect_equal(best$log_prob, max(every$log_prob), tolerance = 1e-13)
        expect_equal(best$path, every$paths[which.max(every$log_prob), ])
      }
    }
  }
})

test_that("the oracle gives the textbook's answer", {
  transition <- rbind(c(0.5, 0.2, 0.3), c(0.3, 0.5, 0.2), c(0.2, 0.3, 0.5))
  logs <- symbol_logs(cbind(c(0.5, 0.4, 0.7), c(0.5, 0.6, 0.3)), c(1, 2, 1))
  expect_equal(exp(oracle_loglik(c(0.2, 0.4, 0.4), transition, logs)), 0.130218)
  expect_equal(exp(oracle_viterbi(c(0.2, 0.4, 0.4), transition, logs)$log_prob), 0.0147)
})
