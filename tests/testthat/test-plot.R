skip_if_not_installed("ggplot2", "3.4.0")

test_that("every family draws, with several sequences and missing values", {
  set.seed(1)
  for (emission in plotted_emissions()) {
    model <- sticky_model(emission)
    data <- simulate(model, n = c(30, 1, 20))
    data[c(2, 40), -(1:2)] <- NA
    plots <- lapply(c("series", "density", "residuals"), plot, x = model, data = data, id = "id")
    for (plot in c(plots, list(plot(hmm_forecast(model, data, "id", h = 2))))) {
      expect_silent(ggplot2::ggplot_build(plot))
    }
  }
})

test_that("the default is the series where there are data, and otherwise the chain", {
  model <- sticky_model(emit_normal(c(0, 3)))
  expect_length(layers_data(plot(model), "Polygon"), 1)
  expect_equal(plot(model, data = c(1, 5, 2))$data$value, c(1, 5, 2))
  expect_equal(plot(hmm_fit(Nile, n_states = 1))$data$value, as.vector(Nile))
  expect_equal(ggplot2::autoplot(model, data = c(1, 5, 2))$data$value, c(1, 5, 2))
})

test_that("one state, one row and constant data draw", {
  model <- hmm_model(matrix(1), emit_normal(0))
  for (type in c("series", "density", "transition", "residuals")) {
    drawn(plot(model, type, data = 2))
  }
  drawn(plot(model, "residuals", data = c(2, 2, 2)))
  drawn(plot(hmm_model(matrix(1), emit_poisson(1)), "density", data = c(0, 0)))
})

test_that("a state has one colour in every plot, even where it is never decoded", {
  model <- hmm_model(matrix(1 / 3, 3, 3), emit_normal(c(z = 0, a = 50, m = 100)))
  data <- c(0, 100, 1)
  colours <- function(plot) {
    ggplot2::ggplot_build(plot)$plot$scales$get_scales("fill")$map(c("z", "a", "m"))
  }
  expected <- colours(plot(model))
  expect_length(unique(expected), 3)
  expect_equal(colours(plot(model, data = data)), expected)
  expect_equal(colours(plot(hmm_forecast(model, data))), expected)
  expect_equal(ggplot2::layer_data(plot(model, data = data), 3)$colour, expected[c(1, 3, 1)])
  expect_equal(unique(ggplot2::layer_data(plot(model, "density", data), 2)$colour), expected)
})

test_that("users' labels stay text", {
  symbols <- c("{x} %s", "a + (")
  prob <- matrix(c(0.8, 0.3, 0.2, 0.7), 2, dimnames = list(c("NA", "alpha^{"), symbols))
  model <- sticky_model(list(`P(state)` = emit_categorical(prob)))
  data <- data.frame(`P(state)` = symbols[c(1, 2, 2)], check.names = FALSE)
  expect_equal(axis_labels(drawn(plot(model, data = data)), "y"), symbols)
  expect_equal(axis_labels(drawn(plot(model, "density", data)), "x"), symbols)
  expect_equal(levels(first_layer(drawn(plot(model)), "Text")$state), rownames(prob))
})

test_that("a plot that cannot be drawn says why", {
  model <- sticky_model(emit_normal(c(0, 3)))
  expect_error(plot(model, "densty", 1:3), "Did you mean", class = "hmmkit_error_argument")
  expect_error(plot(model, 1:3), "data =", class = "hmmkit_error_argument")
  expect_error(plot(model, "density"), "needs data", class = "hmmkit_error_data")
  expect_error(plot(model, "starts"), "plain model", class = "hmmkit_error_argument")
  expect_error(plot(model, "effects", 1:3), "no covariates", class = "hmmkit_error_model")
  expect_error(plot(model, effect = "mean"), "only for", class = "hmmkit_error_argument")
  expect_error(plot(model, main = "a"), "main", class = "hmmkit_error_argument")
  for (type in c("density", "residuals")) {
    expect_error(plot(model, type, c(NA, NA)), "missing", class = "hmmkit_error_data")
    logs <- matrix(-1, 3, 2)
    expect_error(plot(sticky_model(emit_log_density()), type, logs), class = "hmmkit_error_model")
  }
})
