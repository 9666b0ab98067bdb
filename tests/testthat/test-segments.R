test_that("segments are the runs of the path within each sequence", {
  data <- simulate(model_g(), nsim = 3, n = 60, seed = 1)
  data <- data[order(rep(1:60, 3)), ]
  segments <- hmm_segments(model_g(), data, "id")
  expect_named(segments, c("id", "state", "start", "end", "length", "mean_posterior"))
  for (id in 1:3) {
    logs <- logs_g(data$y[data$id == id])
    path <- oracle_viterbi(c(0.5, 0.5), two_state_moves, logs)$path
    smoothed <- oracle_states(c(0.5, 0.5), two_state_moves, logs)$smoothed[cbind(1:60, path)]
    runs <- rle(path)
    own <- segments[segments$id == id, ]
    expect_equal(as.integer(own$state), runs$values)
    expect_equal(own$end, cumsum(runs$lengths))
    expect_equal(own$end - own$start + 1, runs$lengths)
    expect_near(own$mean_posterior, tapply(smoothed, rep(own$end, own$length), mean), 1e-10)
  }
  expect_equal(hmm_segments(model_g(), 0)[2:4], data.frame(start = 1, end = 1, length = 1))
})
