means <- cbind(u = c(0, 3), v = c(1, -1), w = c(10, 12))
sigmas <- list(0.6^abs(outer(1:3, 1:3, "-")), diag(1:3) + 0.5)

with_gaps <- function(y) {
  y <- as.matrix(y)
  y[cbind(c(2, 3, 3, 5, 5, 5, 11, 30), c(1, 1, 3, 1:3, 2, 3))] <- NA
  y
}

test_that("a multivariate normal counts each row by the variables that it has", {
  set.seed(1)
  forms <- list(full = sigmas, diagonal = list(diag(3), diag(3:1)), tied = sigmas[c(1, 1)])
  for (form in names(forms)) {
    model <- hmm_model(two_state_moves, emit_mvnormal(means, forms[[form]], form))
    y <- with_gaps(simulate(model, n = 40)[colnames(means)])
    y[20, ] <- c(1e4, -1e4, 0)
    logs <- sapply(1:2, function(k) mvnormal_logs(y, means[k, ], forms[[form]][[k]]))
    expect_oracle(model, y, logs, info = form)
    expect_stream(model, y, info = form)
  }
})

test_that("draws, residuals and forecasts follow the multivariate law", {
  model <- hmm_model(two_state_moves, emit_mvnormal(means, sigmas))
  drawn <- simulate(model, n = 20000, seed = 2)
  for (k in 1:2) {
    own <- drawn[drawn$state == k, colnames(means)]
    # About four standard errors.
    expect_near(colMeans(own), means[k, ], 0.1)
    expect_near(cov(own), sigmas[[k]], 0.25)
  }
  apply(residuals(model, data = with_gaps(drawn[1:3000, 3:5])), 2, expect_standard_normal)
  forecast <- hmm_forecast(model, drawn[1:10, ])
  expect_near(lapply(forecast$response, `[[`, "mean"), forecast$states %*% means, 1e-10)
  below <- pnorm(forecast$response$w$upper, means[, "w"], sqrt(c(1, 3.5)))
  expect_near(sum(forecast$states * below), 0.975, 1e-9)
})

test_that("a multivariate mixture sums its components", {
  set.seed(3)
  weight <- rbind(c(0.3, 0.7), c(0.6, 0.4))
  centres <- array(rnorm(12, sd = 3), c(2, 2, 3), list(NULL, NULL, colnames(means)))
  sigma <- list(sigmas, list(diag(3), 2 * sigmas[[1]]))
  model <- hmm_model(two_state_moves, emit_mvnormal_mixture(weight, centres, sigma))
  drawn <- simulate(model, n = 3000)
  apply(residuals(model, data = drawn), 2, expect_standard_normal)
  y <- with_gaps(drawn[1:40, 3:5])
  of_state <- function(k) {
    part <- function(j) weight[k, j] * exp(mvnormal_logs(y, centres[k, j, ], sigma[[k]][[j]]))
    log(part(1) + part(2))
  }
  expect_oracle(model, y, sapply(1:2, of_state))
  expect_stream(model, y)
  state_means <- apply(centres * c(weight), c(1, 3), sum)
  expect_near(fitted(model, y), hmm_smooth(model, y) %*% state_means, 1e-10)
  expect_named(hmm_forecast(model, y)$response, colnames(means))
  expect_equal(unname(emission_table(model$emission)[, "sd.2.w"]), sqrt(c(3.5, 2)))
})

test_that("variables are matched by name", {
  model <- hmm_model(two_state_moves, emit_mvnormal(means, sigmas))
  data <- simulate(model, n = 9, seed = 4)
  y <- as.matrix(data[3:5])
  for (same in list(data, y[, 3:1], unname(y), ts(y), list(data[5:3]), cbind(note = "x", data))) {
    expect_identical(hmm_loglik(model, same), hmm_loglik(model, y))
  }
  expect_refusal(hmm_loglik(model, y[, 1:2]), "data", "3 columns")
  expect_refusal(hmm_loglik(model, cbind(a = 1, b = 2, c = 3)), "data", "`u`, `v` and `w`")
  named <- structure(sigmas[[2]], dimnames = rep(list(colnames(means)), 2))
  expect_equal(emit_mvnormal(means, named[3:1, 3:1])$sigma[[1]], named)
})

test_that("a covariance must be sound", {
  expect_refusal(emit_mvnormal(means, matrix(1, 3, 3)), "model", "positive definite")
  expect_refusal(emit_mvnormal(means, diag(2)), "argument", "3 x 3")
  expect_refusal(emit_mvnormal(means, sigmas, "diagonal"), "model", "diagonal")
  expect_refusal(emit_mvnormal(means, sigmas, "tied"), "model", "equal")
})
