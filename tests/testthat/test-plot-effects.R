skip_if_not_installed("ggplot2", "3.4.0")

test_that("one state's effects are glm()'s, with the other covariates at typical values", {
  data <- data.frame(breaks = warpbreaks$breaks, state = warpbreaks$tension, row = 1:54)[-(1:2), ]
  fit <- hmm_fit(breaks ~ state + row, data, n_states = 1, family = "poisson")
  oracle <- glm(breaks ~ state + row, poisson, data)
  plot <- drawn(plot(fit, "effects", level = 0.9))
  curve <- first_layer(plot, "Line")
  link <- predict(oracle, data.frame(state = "M", row = curve$x), se.fit = TRUE)
  expect_equal(range(curve$x), c(3, 54))
  # The two fits stop at different tolerances, and the errors are from finite differences.
  expect_equal(curve$estimate, unname(exp(link$fit)), tolerance = 1e-5)
  expect_equal(curve$upper, unname(exp(link$fit + qnorm(0.95) * link$se.fit)), tolerance = 1e-3)
  levels <- predict(oracle, data.frame(state = c("L", "M", "H"), row = 28), type = "response")
  expect_equal(first_layer(plot, "Point")$estimate, unname(levels), tolerance = 1e-5)
  expect_equal(axis_labels(plot, "x"), c("L", "M", "H"))
  expect_length(layers_data(drawn(plot(fit, "effects", level = NULL)), "Ribbon"), 0)
  expect_equal(levels(plot(fit, "effects", covariates = "row")$data$covariate), "row")
  expect_error(plot(fit, "effects", covariates = "rows"), "row", class = "hmmkit_error_argument")
  expect_error(plot(fit, "effects", effect = "transition"), "mean", class = "hmmkit_error_argument")
})

test_that("transition and stationary effects follow the logits", {
  set.seed(1)
  fit <- hmm_fit(waiting ~ 1, transform(faithful, x = sin(1:272)), 2, transition = ~x)
  leaving <- function(move, x) {
    plogis(coef(fit)[[paste0(move, ":(Intercept)")]] + coef(fit)[[paste0(move, ":x")]] * x)
  }
  moves <- drawn(plot(fit, "effects"))$data
  up <- moves[moves$panel == "From state 1" & moves$state == 2, ]
  expect_equal(up$estimate, leaving("transition[1,2]", up$x))
  shares <- drawn(plot(fit, "effects", effect = "stationary"))$data
  expected <- up$estimate / (up$estimate + leaving("transition[2,1]", up$x))
  expect_equal(shares$estimate[shares$state == 2], expected)
})

test_that("the effect on the first state is its share among like sequences", {
  first <- c(0, 0, 0, 9, 0, 9, 9, 9)
  data <- data.frame(y = first + sin(1:8), group = rep(c("a", "b"), each = 4))
  set.seed(1)
  fit <- hmm_fit(y ~ 1, data, 2, id = 1:8, initial = ~group)
  points <- drawn(plot(fit, "effects"))$data
  expect_equal(points$estimate[points$state == 2], c(0.25, 0.75), tolerance = 1e-4)
})

test_that("dates, numbers used as factors, and symbols draw", {
  data <- transform(airquality, day = as.Date("1973-05-01") + 0:152, windy = Wind > 10)
  fit <- hmm_fit(list(Temp ~ day + factor(Month), windy ~ day, Ozone ~ 1), data, n_states = 1)
  plot <- drawn(plot(fit, "effects"))
  expect_equal(nlevels(plot$data$panel), 3)
  expect_match(na.omit(axis_labels(plot, "x")), "^1973-")
  expect_equal(unique(first_layer(plot, "Point")$x), 1:5)
})

test_that("a number that any term turns into a factor is drawn at its observed values", {
  data <- transform(chain_data(200), k = rep(1:4, 50))
  terms <- c("factor(k, levels = 1:4)", "factor(k, ordered = TRUE)", "relevel(factor(k), '2')")
  for (term in terms) {
    fit <- hmm_fit(reformulate(term, "y"), data, n_states = 1)
    expect_equal(nrow(first_layer(drawn(plot(fit, "effects")), "Point")), 4)
  }
  fit <- hmm_fit(y ~ cut(x, c(-9, 0, 9)), data, n_states = 1)
  expect_true(all(first_layer(drawn(plot(fit, "effects")), "Line")$x %in% data$x))
})
