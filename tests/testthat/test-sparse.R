skip_if_not_installed("Matrix")

ring <- function(n) {
  to <- (rep(seq_len(n), 3) + rep(-1:1, each = n) - 1) %% n + 1
  Matrix::sparseMatrix(rep(seq_len(n), 3), to, x = rep(c(0.2, 0.5, 0.3), each = n))
}

use_fully <- function(model, y) {
  list(
    hmm_loglik(model, y),
    hmm_filter(model, y),
    hmm_smooth(model, y),
    hmm_decode(model, y),
    hmm_segments(model, y),
    hmm_best_paths(model, y, k = 2)$log_prob,
    hmm_stationary(model),
    hmm_forecast(model, y, h = 2),
    stream_through(model, y, c(3, length(y)), lag = 1)$probs,
    residuals(model, data = y),
    fitted(model, y),
    printed(model)
  )
}

test_that("sparse and mostly zero matrices agree with the oracle, and with each other", {
  for (n in c(5, 210)) {
    emission <- emit_normal(seq_len(n), 2)
    sparse <- hmm_model(ring(n), emission)
    y <- simulate(sparse, n = 20, seed = 1)$y
    expect_oracle(sparse, y, outer(y, seq_len(n), dnorm, sd = 2, log = TRUE))
    expect_equal(use_fully(sparse, y), use_fully(hmm_model(as.matrix(ring(n)), emission), y))
    paths <- hmm_sample_paths(sparse, y, n = 20)
    expect_true(all(diff(paths) %% n %in% c(0, 1, n - 1)))
  }
})

test_that("every class of Matrix is taken, and checked", {
  forms <- list(
    Matrix::Diagonal(2),
    Matrix::Matrix(rbind(c(0.9, 0.1), c(0.1, 0.9)), sparse = TRUE),
    Matrix::Matrix(rbind(c(0.9, 0.1), 0:1), sparse = TRUE),
    Matrix::Matrix(two_state_moves),
    methods::as(Matrix::Matrix(two_state_moves, sparse = TRUE), "TsparseMatrix")
  )
  for (transition in forms) {
    expect_oracle(hmm_model(transition, model_g()$emission), 0:3, logs_g(0:3), transition)
  }
  expect_message(model <- hmm_model(ring(4) * 0.99, emit_normal(1:4)), "Rescaled")
  expect_equal(model$transition, ring(4))
  broken <- ring(4)
  broken[3, 2] <- -1
  expect_refusal(hmm_model(broken, emit_normal(1:4)), "model", "[3, 2] is -1")
  expect_refusal(hmm_model(ring(4) / 2, emit_normal(1:4)), "model", "sums to 0.5")
  expect_equal(hmm_forward(ring(3), diag(3), c(1, 0, 0), 1:2)$prob, 0.3)
})

test_that("10,000 states need no dense matrix", {
  n <- 10000
  peak <- function() gc()["Vcells", "max used"]
  gc(reset = TRUE)
  before <- peak()
  model <- hmm_model(ring(n), emit_normal(seq_len(n)), "stationary")
  y <- simulate(model, n = 10, seed = 2)$y
  results <- use_fully(model, y)
  expect_lt(peak() - before, n^2 / 4)
  expect_near(model$initial, rep(1 / n, n), 1e-12)
  expect_near(as.integer(results[[4]]), y, 5)
  expect_match(printed(model), "10,000 x 10,000")
  expect_lt(nchar(printed(hmm_forecast(model, y))), 2000)
  expect_lt(nchar(printed(hmm_stream(model))), 2000)
  expect_refusal(hmm_forward(ring(n), matrix(1, n), model$initial, 1), "memory", "800 MB")
})

test_that("a result beyond any memory is refused with its size", {
  model <- hmm_model(ring(2e5), emit_categorical(matrix(1, 2e5)))
  expect_refusal(hmm_smooth(model, rep(1L, 2e7)), "memory", "32 TB")
})
