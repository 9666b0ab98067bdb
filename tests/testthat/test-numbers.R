test_that("a value outside the support is named, with its row and a remedy", {
  refused <- function(emission, y, ...) {
    expect_refusal(hmm_loglik(hmm_model(two_state_moves, emission), y), "data", "row 2", ...)
  }
  refused(emit_gamma(1:2), c(1, 0), "zero_mass")
  refused(emit_gamma(1:2, zero_mass = 0.1), c(0, -1), "negative")
  refused(emit_poisson(1:2), c(1, 2.5), "2.5", "whole numbers")
  refused(emit_poisson(1:2), c(1, 3 + 1e-10), "3.0000000001")
  refused(emit_poisson(1:2), c(1, -1), "-1")
  refused(emit_beta(1:2, 1), c(0.5, 1), "below 1")
  refused(emit_vonmises(0:1, 1), c(0, 270), "degrees")
  refused(emit_normal(1:2), c(1, Inf), "Inf")
  refused(emit_mvnormal(diag(2), diag(2)), cbind(1:2, c(1, -Inf)), "-Inf")
})

test_that("a column read as text gives its numbers, or its first other value", {
  expect_identical(
    hmm_loglik(model_g(), c(" 1.5", "NA", "", "2")),
    hmm_loglik(model_g(), c(1.5, NA, NA, 2))
  )
  expect_refusal(hmm_loglik(model_g(), c("1.2", "1,5")), "data", "\"1,5\"", "row 2")
  expect_refusal(hmm_loglik(model_g(), factor(c("1.2", "n/a"))), "data", "\"n/a\"", "row 2")
  expect_refusal(hmm_loglik(model_g(), Sys.Date()), "data", "Date")
})
