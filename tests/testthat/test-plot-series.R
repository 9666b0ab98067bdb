skip_if_not_installed("ggplot2", "3.4.0")

test_that("the series shows the path above the posterior, sequence by sequence", {
  model <- sticky_model(emit_normal(c(0, 3)))
  y <- c(0, 4, NA, 3, 1, 0.5, 2, 5)
  id <- c("b", "a", "b", "a", "b", "b", "a", "b")
  sorted <- order(id == "a")
  plot <- drawn(plot(model, data = y, id = id))
  seen <- !is.na(y[sorted])
  expect_equal(plot$data$time, which(seen))
  expect_equal(plot$data$value, y[sorted][seen])
  expect_equal(plot$data$state, hmm_decode(model, y, id)[sorted][seen])
  expect_equal(stack_heights(plot), unname(hmm_smooth(model, y, id))[sorted, ])
  # Lines stop at the gap and between the sequences.
  line <- first_layer(plot, "Line")
  expect_equal(unname(split(line$time, line$run)), list(3:5, 6:8))
})

test_that("a time series keeps its dates, and an autoregression its first rows", {
  plot <- drawn(plot(hmm_fit(log(lynx), n_states = 1, ar = 2)))
  expect_equal(plot$data$time, 1821:1934)
  expect_equal(plot$data$value, log(as.vector(lynx)))
})

test_that("symbols are placed by label, beside numbers on their own axis", {
  model <- sticky_model(plotted_emissions()$several)
  plot <- drawn(plot(model, data = data.frame(n = c(7, 0), s = factor(c("q", "p"), c("q", "p")))))
  expect_equal(plot$data$value, c(7, 0, 2, 1))
  expect_equal(axis_labels(plot, "y", 2), c("p", "q"))
})

test_that("log-densities and missing data leave the posterior alone", {
  model <- sticky_model(emit_log_density())
  logs <- cbind(c(-1, -3, -2), c(-2, -1, -2))
  expect_equal(stack_heights(drawn(plot(model, data = logs))), unname(hmm_smooth(model, logs)))
  blank <- drawn(plot(sticky_model(emit_normal(1:2)), data = c(NA, NA)))
  expect_equal(stack_heights(blank), rbind(c(0.5, 0.5), c(0.55, 0.45)))
})

test_that("a long series is thinned, and keeps each state's extremes in each stretch", {
  model <- sticky_model(emit_normal(c(0, 3)))
  y <- simulate(model, n = 2e5, seed = 1)$y
  plot <- plot(model, data = y)
  points <- plot$data
  stretch <- (seq_along(y) - 1) %/% 400
  expect_lt(nrow(points), 52000)
  expect_equal(points$value, y[points$time])
  for (extreme in c(min, max)) {
    expect_equal(
      tapply(points$value, list(stretch[points$time], points$state), extreme),
      tapply(y, list(stretch, hmm_decode(model, y)), extreme)
    )
  }
  expect_equal(
    stack_heights(plot)[, 1],
    as.vector(tapply(hmm_smooth(model, y)[, 1], stretch, mean))
  )
})

test_that("many states and many sequences draw", {
  model <- hmm_model(matrix(1 / 40, 40, 40), emit_normal(1:40))
  plot <- drawn(plot(model, data = as.list(rep(1:40, 3))))
  expect_equal(as.integer(plot$data$state), rep(1:40, 3))
})
