test_that("the best paths are the top of the enumeration", {
  set.seed(1)
  for (n in 1:3) {
    for (last in c(1, 5)) {
      model <- hmm_model(random_rows(n, n, 0.3), emit_log_density(), random_rows(1, n))
      logs <- matrix(rnorm(last * n), last)
      scores <- oracle_paths(model$initial, model$transition, logs)$log_prob
      for (k in c(1, 7, 500)) {
        best <- hmm_best_paths(model, logs, k = k)
        expect_near(best$log_prob, head(sort(scores[scores > -Inf], TRUE), k), 1e-12)
        own <- apply(best$paths, 2, oracle_score, model$initial, model$transition, logs)
        expect_near(own, best$log_prob, 1e-12)
        expect_identical(anyDuplicated(t(best$paths)), 0L)
      }
    }
  }
})

test_that("with ids, a best path runs through all the sequences", {
  y <- c(0.3, 2, 1.4, 1.1, 2.9, 0.8)
  id <- c(1, 2, 1, 3, 2, 1)
  score <- function(path) {
    of <- function(rows) oracle_score(path[rows], c(0.5, 0.5), two_state_moves, logs_g(y[rows]))
    sum(vapply(split(1:6, id), of, 1))
  }
  best <- hmm_best_paths(model_g(), y, id, k = 20)
  expect_near(
    best$log_prob,
    sort(apply(expand.grid(rep(list(1:2), 6)), 1, score), TRUE)[1:20],
    1e-12
  )
  expect_near(apply(best$paths, 2, score), best$log_prob, 1e-12)
})

test_that("sampled paths have their posterior probabilities", {
  model <- hmm_model(rbind(c(0.6, 0.4, 0), c(0.1, 0.5, 0.4), c(0.3, 0, 0.7)), emit_normal(0:2))
  y <- c(0.5, NA, 1.5, 1)
  every <- oracle_paths(model$initial, model$transition, outer(y, 0:2, dnorm, log = TRUE))
  chances <- exp(every$log_prob - log_sum_exp(every$log_prob))
  draw <- function() withr::with_seed(2, hmm_sample_paths(model, y, n = 20000))
  expect_identical(draw(), draw())
  counts <- tabulate(colSums((draw() - 1) * 3^(0:3)) + 1, 81)
  expect_equal(sum(counts[chances == 0]), 0)
  expect_near(counts / 20000, chances, 4 * sqrt(max(chances) / 20000))
})

test_that("too many paths are refused with their size", {
  expect_refusal(hmm_sample_paths(model_g(), double(1e4), n = 1e9), "memory", "TB")
  expect_refusal(hmm_best_paths(model_g(), double(1e5), k = 1e6), "memory", "TB")
})
