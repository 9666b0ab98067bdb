skip_if_not_installed("ggplot2", "3.4.0")

# A curve is the density's mean over each of 240 cells, not its value at their middles.
cell_tolerance <- 2e-3

test_that("each state's curve is its density times its share", {
  densities <- list(
    normal = function(x, s) dnorm(x, c(0, 3)[s], s),
    poisson = function(x, s) c(0.3, 0.1)[s] * (x == 0) + c(0.7, 0.9)[s] * dpois(x, c(2, 9)[s]),
    binomial = function(x, s) dbinom(x, 10, c(0.2, 0.7)[s]),
    negbinomial = function(x, s) dnbinom(x, 3, mu = c(2, 8)[s]),
    gamma = function(x, s) c(0.8, 0.95)[s] * dgamma(x, c(2, 9)[s], 2),
    lognormal = function(x, s) dlnorm(x, s - 1, 0.3),
    weibull = function(x, s) dweibull(x, 3, c(1, 3)[s]),
    beta = function(x, s) dbeta(x, c(2, 6)[s], 3),
    t = function(x, s) dt(x - c(0, 4)[s], 8),
    vonmises = function(x, s) exp(2 * s * cos(x - c(0, 3)[s])) / (2 * pi * besselI(2 * s, 0)),
    normal_mixture = function(x, s) {
      c(0.5, 0.2)[s] * dnorm(x, c(0, 6)[s]) + c(0.5, 0.8)[s] * dnorm(x, c(3, 9)[s])
    },
    custom = function(x, s) dlogis(x, c(0, 5)[s])
  )
  for (family in names(densities)) {
    model <- sticky_model(plotted_emissions()[[family]])
    y <- replace(simulate(model, n = 300, seed = 1)$y, 5, NA)
    curves <- first_layer(plot(model, "density", y), "Line")
    state <- as.integer(curves$state)
    shares <- unname(colMeans(hmm_smooth(model, y)[-5, ]))
    expected <- shares[state] * densities[[family]](curves$x, state)
    expect_equal(curves$height, expected, tolerance = cell_tolerance, label = family)
  }
})

test_that("a multivariate response shows each margin", {
  model <- sticky_model(plotted_emissions()$mvnormal)
  data <- simulate(model, n = 200, seed = 1)[c("v", "u")]
  curves <- first_layer(drawn(plot(model, "density", data)), "Line")
  v <- curves[curves$panel == "v" & curves$state == 2, ]
  share <- mean(hmm_smooth(model, data)[, 2])
  expect_equal(v$height, share * dnorm(v$x, 1, 2), tolerance = cell_tolerance)
})

test_that("symbols and zeros are shown as shares", {
  model <- sticky_model(plotted_emissions()$categorical)
  y <- c("c", "a", "c", "c")
  plot <- drawn(plot(model, "density", y))
  expect_equal(plot$data$height, c(0.25, 0, 0.75))
  expected <- c(t(model$emission$prob * colMeans(hmm_smooth(model, y))))
  expect_equal(first_layer(plot, "Point")$height, expected)

  model <- sticky_model(plotted_emissions()$gamma)
  y <- c(0, 1, 4, 2.5)
  plot <- drawn(plot(model, "density", y))
  bars <- split(plot$data, plot$data$panel)
  expect_equal(with(bars[[1]], sum(height * (right - left))), 0.75)
  expect_equal(bars[[2]]$height, c(0.25, 0.75))
  expected <- unname(c(0.2, 0.05) * colMeans(hmm_smooth(model, y)))
  expect_equal(first_layer(plot, "Point")$height[c(1, 3)], expected)
})

test_that("a regression's density is averaged over the rows", {
  # With 50 rows, the 200 that are averaged hold each row four times.
  fit <- hmm_fit(dist ~ speed, cars, n_states = 1)
  curve <- first_layer(drawn(plot(fit, "density")), "Line")
  line <- lm(dist ~ speed, cars)
  density <- function(x) mean(dnorm(x, fitted(line), sqrt(mean(residuals(line)^2))))
  expect_equal(curve$height, vapply(curve$x, density, 1), tolerance = cell_tolerance)
})

test_that("binomial trials may vary by row", {
  model <- hmm_model(matrix(1), list(y = emit_binomial("n", 0.4)))
  curve <- first_layer(plot(model, "density", data.frame(y = c(0, 5), n = c(2, 9))), "Line")
  expect_equal(curve$height, (dbinom(0:5, 2, 0.4) + dbinom(0:5, 9, 0.4)) / 2)
})

test_that("large counts share bins, whether the family is built in or custom", {
  custom <- emit_custom(
    list(mean = 500),
    function(y, par) dpois(y, par$mean, log = TRUE),
    discrete = TRUE
  )
  for (emission in list(emit_poisson(500), custom)) {
    plot <- plot(hmm_model(matrix(1), emission), "density", 410:589)
    expect_equal(first_layer(plot, "Line")$height, colMeans(matrix(dpois(410:589, 500), 3)))
  }
})

test_that("a far outlier is counted and left out, and angles wrap", {
  plot <- plot(hmm_model(matrix(1), emit_normal(0)), "density", c(qnorm(ppoints(200)), 1e6))
  expect_lt(max(plot$data$right), 10)
  expect_match(plot$labels$caption, "1 far outlier")
  model <- sticky_model(plotted_emissions()$vonmises)
  expect_equal(plot(model, "density", c(6, 1))$data, plot(model, "density", c(6 - 2 * pi, 1))$data)
})
