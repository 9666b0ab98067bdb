skip_if_not_installed("ggplot2", "3.4.0")

test_that("the criteria are each fit's, and the ring is on the best", {
  set.seed(1)
  choice <- hmm_select(Nile, n_states = 1:2, criterion = "AIC")
  plot <- drawn(ggplot2::autoplot(choice))
  expect_equal(plot$data$value, unname(c(sapply(choice$fits, AIC), sapply(choice$fits, BIC))))
  expect_equal(layers_data(plot, "Point")[[2]]$value, AIC(choice$best))
  drawn(plot(hmm_select(Nile, n_states = 1)))
})
