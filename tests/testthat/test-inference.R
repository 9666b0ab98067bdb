test_that("random models with zeros agree with the oracle", {
  set.seed(1)
  for (n in c(1:5, 8, 9, 17, 33)) {
    for (last in c(1, 2, 150)) {
      prob <- random_rows(n, 5, 0.3)
      model <- hmm_model(random_rows(n, n, 0.4), emit_categorical(prob), random_rows(1, n, 0.4))
      y <- replace(simulate(model, n = last)$y, runif(last) < 0.1, NA)
      expect_oracle(model, y, symbol_logs(prob, y), info = paste(n, "states,", last, "rows"))
    }
  }
})

hard_chains <- list(
  "left-right" = rbind(
    c(0.99, 0.01, 0, 0),
    c(0, 0.99, 0.01, 0),
    c(0, 0, 0.99, 0.01),
    c(0, 0, 0, 1)
  ),
  identity = diag(4),
  periodic = diag(4)[c(2:4, 1), ],
  "block-diagonal" = kronecker(diag(2), two_state_moves),
  "very sticky" = diag(1 - 4e-12, 4) + 1e-12,
  "all but identity" = diag(4) + 1e-250
)

for (name in names(hard_chains)) {
  test_that(paste("the", name, "chain agrees with the oracle"), {
    set.seed(2)
    # The data favour the last state for long enough to underflow the first, which then wins.
    y <- c(
      sample(4, 700, TRUE, c(1, 1, 1, 30)),
      rep(NA, 400),
      sample(4, 1400, TRUE, c(30, 1, 1, 1))
    )
    prob <- diag(0.8, 4) + 0.05
    model <- hmm_model(hard_chains[[name]], emit_categorical(prob))
    expect_oracle(model, y, symbol_logs(prob, y))
    stream <- stream_through(model, y, c(700, 1000, 2500))
    expect_near(stream$loglik, hmm_loglik(model, y), 1e-11, relative = TRUE)

    for (step in c(1e-7, 8)) {
      x <- y[seq(1, 2500, by = 5)] * step + rnorm(500)
      model <- hmm_model(hard_chains[[name]], emit_normal(1:4 * step), c(1, 1e-250, 0, 0))
      expect_oracle(model, x, outer(x, 1:4 * step, dnorm, log = TRUE), info = paste("step", step))
    }
  })
}

test_that("a state that scaling would lose still wins", {
  prob <- rbind(c(0.9, 0.1), c(0.1, 0.9))
  model <- hmm_model(rbind(c(0.99, 0.01), c(0, 1)), emit_categorical(prob), c(1, 0))
  expect_near(hmm_loglik(model, rep(2:1, c(500, 2000))), -1387.128104, 1e-6)

  model <- hmm_model(rbind(c(0.9, 0.1), c(0, 1)), emit_normal(c(0, 50)), c(1, 0))
  expect_near(hmm_loglik(model, c(0, 50, 0, 0)), -1253.991836, 1e-6)
  expect_equal(as.integer(hmm_decode(model, c(0, 50, 0, 0))), c(1, 1, 1, 1))
})

test_that("known values come out", {
  expect_near(hmm_loglik(model_g(), c(0, 3, 100, 0)), -4712.864008, 1e-6)
  expect_equal(as.integer(hmm_decode(model_g(), c(0, 3, 100, 0))), c(1, 2, 2, 1))
  expect_near(hmm_loglik(model_c(), rep(c("a", "b"), 1000)), -1645.861569, 1e-6)
  expect_near(hmm_loglik(model_c(), list(c("a", NA, "b"), c(NA, NA))), -1.740116, 1e-6)
  expect_equal(hmm_loglik(model_c(), "a"), log(0.4))
  expect_equal(hmm_smooth(model_c(), "a"), cbind("1" = 0.875, "2" = 0.125))
  expect_near(hmm_filter(model_c(), c("a", "a", "b"))[2, 1], 0.968085, 1e-6)
  expect_near(hmm_smooth(model_c(), c("a", "a", "b"))[2, 1], 0.933333, 1e-6)
})

test_that("an impossible sequence is -Inf, and an error where states are asked for", {
  model <- hmm_model(two_state_moves, emit_categorical(cbind(a = c(1, 1), b = 0)))
  y <- c("a", "b", "a")
  expect_identical(hmm_loglik(model, y), -Inf)
  expect_identical(hmm_loglik(model, list(y, "a"), by_sequence = TRUE), c(-Inf, 0))
  for (f in c(
    hmm_filter,
    hmm_smooth,
    hmm_decode,
    hmm_segments,
    hmm_best_paths,
    hmm_sample_paths,
    hmm_forecast
  )) {
    expect_refusal(f(model, y), "impossible", "position 2")
    expect_refusal(f(model, y, id = c("p", "q", "p")), "impossible", "1 of sequence \"q\" (row 2)")
  }
})

test_that("ties go to the lowest state", {
  model <- hmm_model(matrix(1 / 3, 3, 3), emit_normal(c(0, 0, 0)))
  for (method in c("viterbi", "posterior")) {
    expect_equal(as.integer(hmm_decode(model, sin(1:5000), method = method)), rep(1, 5000))
  }
})

test_that("posterior decoding takes the likeliest state at each time", {
  y <- simulate(model_g(), n = 200, seed = 3)$y
  smoothed <- oracle_states(c(0.5, 0.5), two_state_moves, logs_g(y))$smoothed
  expect_equal(hmm_decode(model_g(), y, method = "posterior"), factor(max.col(smoothed)))
})

test_that("the thread count changes no bit", {
  y <- simulate(model_g(), n = 3e5, seed = 4)$y
  sampled <- function(...) withr::with_seed(1, hmm_sample_paths(...))
  for (model in list(model_g(), hmm_model(hard_chains[["left-right"]], emit_normal(0:3)))) {
    for (id in list(NULL, rep(1:300, 1000))) {
      for (f in c(hmm_loglik, hmm_filter, hmm_smooth, hmm_decode, sampled)) {
        expect_true(identical(f(model, y, id, threads = 1), f(model, y, id, threads = 2)))
      }
    }
  }
})

test_that("forked workers can use threads after their parent has", {
  skip_on_os("windows")
  y <- simulate(model_g(), n = 1e6, seed = 5)$y
  work <- function(...) hmm_loglik(model_g(), y, threads = 2)
  expected <- work()
  expect_identical(parallel::mclapply(1:2, work, mc.cores = 2), list(expected, expected))
})
