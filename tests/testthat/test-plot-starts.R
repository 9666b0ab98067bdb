skip_if_not_installed("ggplot2", "3.4.0")

test_that("the starts are ranked, beside the trace of the best", {
  set.seed(1)
  fit <- hmm_fit(Nile, n_states = 2, n_starts = 8)
  plot <- drawn(plot(fit, "starts"))
  expect_equal(plot$data$loglik, sort(fit$starts$loglik, decreasing = TRUE))
  expect_equal(layers_data(plot, "Point")[[2]]$loglik, fit$loglik)
  expect_equal(first_layer(plot, "Line")$loglik, fit$trace)
  expect_equal(nrow(drawn(plot(hmm_fit(fit, max_iter = 0), "starts"))$data), 1)
})

test_that("starts that were judged on a sample have their own panel, and failures are counted", {
  set.seed(1)
  fit <- hmm_fit(Nile, n_states = 2, n_starts = 4)
  others <- which(!fit$starts$best)
  fit$starts$rows[others[1]] <- 50
  fit$starts[others[2], c("loglik", "outcome")] <- list(NA, "failed")
  plot <- drawn(plot(fit, "starts"))
  expect_equal(tabulate(plot$data$panel), c(1, 2))
  expect_match(plot$labels$caption, "1 start that failed")
})
