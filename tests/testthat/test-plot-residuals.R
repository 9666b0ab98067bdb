skip_if_not_installed("ggplot2", "3.4.0")

standard_model <- function() hmm_model(matrix(1), emit_normal(0))

test_that("the panels agree with qqnorm() and acf()", {
  y <- as.vector(scale(LakeHuron))
  plot <- drawn(plot(standard_model(), "residuals", y))
  expect_equal(plot$data$residual, sort(y))
  expect_equal(plot$data$expected, sort(qqnorm(y, plot.it = FALSE)$x))
  expect_equal(first_layer(plot, "Col")$correlation, acf(y, plot = FALSE)$acf[-1])
})

test_that("no pair spans two sequences or a missing value", {
  plot <- drawn(plot(standard_model(), "residuals", list(c(1, 2), c(-1, NA, -2))))
  expect_equal(first_layer(plot, "Col")$correlation, c(1 * 2, -1 * -2) / 10)
})

test_that("many residuals are thinned, with both tails whole", {
  set.seed(1)
  y <- rnorm(50000)
  shown <- plot(standard_model(), "residuals", y)$data$residual
  expect_lte(length(shown), 2000)
  expect_equal(c(head(shown, 500), tail(shown, 500)), sort(y)[c(1:500, 49501:50000)])
})
