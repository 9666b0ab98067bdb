test_that("a sequence of weight zero is as if absent, even if the estimates make it impossible", {
  set.seed(1)
  state <- rep(1:2, each = 50)
  y <- rnorm(100, c(10, 20)[state])
  custom <- emit_custom(
    list(mean = c(0, 1)),
    function(y, par) dnorm(y, par$mean, 5, log = TRUE),
    fit = function(y, weights, par) list(mean = weighted.mean(y, weights))
  )
  for (emission in list(emit_normal(c(0, 1), 5), custom)) {
    model <- hmm_model(two_state_moves, emission)
    for (method in c("auto", "em", "viterbi")) {
      fit <- hmm_fit(
        model,
        list(c(20, 10), y, 3),
        known_states = c(2, 1, state, 2),
        weights = c(0, 1, 0),
        method = method
      )
      alone <- hmm_fit(model, y, known_states = state, method = method)
      expect_equal(coef(fit), coef(alone), tolerance = 1e-8)
      expect_equal(fit$loglik, alone$loglik)
    }
  }
})

test_that("a wild covariate in a sequence of weight zero changes nothing", {
  data <- transform(chain_data(200), y = rpois(200, exp(state + x / 2)))
  data$x[190] <- 9999
  for (family in c("poisson", "categorical")) {
    if (family == "categorical") {
      data$y <- data$y > 4
    }
    fit_to <- function(...) hmm_fit(y ~ x, ..., n_states = 1, family = family, id = "id")
    expect_silent(fit <- fit_to(data, weights = rep(1:0, c(9, 1))))
    expect_equal(coef(fit), coef(fit_to(data[1:180, ])), tolerance = 1e-6)
    expect_equal(fit_errors(fit), fit_errors(fit_to(data[1:180, ])), tolerance = 1e-4)
  }
})
