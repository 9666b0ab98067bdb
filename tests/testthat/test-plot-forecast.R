skip_if_not_installed("ggplot2", "3.4.0")

test_that("the fan has each level's bounds, after the history", {
  model <- hmm_model(matrix(1), emit_normal(5, 2))
  plot <- drawn(plot(hmm_forecast(model, c(1, NA, 3, 4), h = 3, level = c(0.9, 0.5)), history = 3))
  fan <- layers_data(plot, "Ribbon")[[2]]
  expect_equal(fan$lower, qnorm((1 - fan$level) / 2, 5, 2))
  expect_equal(fan$upper, qnorm((1 + fan$level) / 2, 5, 2))
  expect_equal(plot$data$value, rep(5, 3))
  past <- first_layer(plot, "Point")
  expect_equal(past$step, -2:0)
  expect_equal(past$value, c(NA, 3, 4))
})

test_that("sequences are chosen by id, and keep their own past and future", {
  model <- sticky_model(emit_normal(c(0, 9)))
  data <- list(a = c(0, 1), empty = double(), b = c(8, 9, 10), c = 0, d = 1)
  forecast <- hmm_forecast(model, data, h = 2)
  plot <- drawn(ggplot2::autoplot(forecast, id = "b"))
  expect_equal(first_layer(plot, "Point")$value, data$b)
  expect_equal(plot$data$value, forecast$response$mean[forecast$response$id == "b"])
  expect_equal(stack_heights(plot), unname(forecast$states$b))
  expect_match(drawn(plot(forecast))$labels$caption, "4 of 5 sequences")
  expect_error(plot(forecast, id = "e"), "\"b\"", class = "hmmkit_error_argument")
})

test_that("symbols show their probabilities, whatever they are called", {
  for (symbols in list(c("x", "y", "z"), c("mean", "lower", "upper"), c("step", "id", "{"))) {
    model <- hmm_model(matrix(1), emit_categorical(rbind(setNames(c(0.2, 0.3, 0.5), symbols))))
    plot <- drawn(plot(hmm_forecast(model, symbols)))
    expect_equal(first_layer(plot, "Tile")$probability, c(0.2, 0.3, 0.5))
    expect_equal(axis_labels(plot, "y"), symbols)
  }
})

test_that("a damaged forecast is an error of the package", {
  forecast <- hmm_forecast(sticky_model(emit_normal(1:2)), 1:3)
  forecast$states <- NULL
  expect_error(plot(forecast), "damaged", class = "hmmkit_error_model")
})

test_that("log-densities forecast the states alone", {
  forecast <- hmm_forecast(sticky_model(emit_log_density()), rbind(c(0, -Inf)), h = 2)
  expect_equal(stack_heights(drawn(plot(forecast))), rbind(c(0.9, 0.1), c(0.83, 0.17)))
})
