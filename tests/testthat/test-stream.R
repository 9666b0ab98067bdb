test_that("each update reports the state `lag` rows back, given all rows so far", {
  y <- replace(simulate(model_g(), n = 12, seed = 1)$y, 5, NA)
  for (lag in c(0, 2, 50)) {
    stream <- hmm_stream(model_g(), lag)
    for (t in seq_along(y)) {
      stream <- update(stream, y[t])
      states <- oracle_states(c(0.5, 0.5), two_state_moves, logs_g(y[1:t]))
      time <- max(t - lag, 1)
      expected <- list(t, time, states$loglik, states$smoothed[time, ])
      expect_near(stream[c("n", "time", "loglik", "probs")], expected, 1e-11)
    }
  }
})

test_that("a stream does not grow, and resumes from a file", {
  y <- simulate(model_c(), n = 5000, seed = 2)$y
  early <- update(hmm_stream(model_c(), lag = 2), y[1:10])
  path <- withr::local_tempfile()
  saveRDS(early, path)
  late <- update(readRDS(path), y[-(1:10)])
  expect_equal(late$loglik, hmm_loglik(model_c(), y))
  expect_identical(object.size(late), object.size(early))
  expect_identical(update(late, y[0]), late)
  expect_match(printed(late), "5,000 observations.*at time 4,998, with a lag of 2")
})

test_that("updates may differ in form", {
  stream <- update(update(update(hmm_stream(model_c()), factor("b")), NA), data.frame(y = "a"))
  expect_equal(stream$loglik, hmm_loglik(model_c(), c("b", NA, "a")))
  stream <- update(update(update(hmm_stream(model_c()), "b"), "z", unknown = "missing"), "a")
  expect_equal(stream$loglik, hmm_loglik(model_c(), c("b", NA, "a")))
  lenient <- update(hmm_stream(model_c()), "z", unknown = "missing")
  expect_refusal(update(lenient, "z"), "data", "position 2")

  model <- hmm_model(two_state_moves, emit_mvnormal(cbind(u = 0:1, v = 2:3), diag(2)))
  y <- cbind(u = c(1, 0), v = c(2, 4))
  stream <- update(update(hmm_stream(model), y[1, ]), data.frame(note = "late", v = 4, u = 0))
  expect_equal(stream$loglik, hmm_loglik(model, y))
})

test_that("one stream follows several sequences", {
  set.seed(3)
  data <- data.frame(who = sample(c("p", "q", "r"), 30, TRUE), y = rnorm(30, 1.5))
  stream <- stream_through(model_g(), data, c(1, 2, 11, 30), id = "who")
  expect_equal(stream$loglik, hmm_loglik(model_g(), data, "who"))
  last <- tapply(1:30, data$who, max)[rownames(stream$probs)]
  expect_near(stream$probs, hmm_filter(model_g(), data, "who")[last, ], 1e-12)
  expect_refusal(update(stream, 1), "argument", "every update")
})

test_that("an error counts positions from the stream's start", {
  model <- hmm_model(two_state_moves, emit_categorical(cbind(a = c(1, 1), b = 0)))
  stream <- update(hmm_stream(model, lag = 1), rep("a", 6))
  expect_refusal(update(stream, c("a", "c")), "data", "position 8")
  expect_refusal(update(stream, c("a", "b")), "impossible", "position 8")
  expect_refusal(update(stream, c("b", "a", "a", "a")), "impossible", "position 7")
})
