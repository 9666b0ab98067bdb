skip_if_not_installed("ggplot2", "3.4.0")

on_boxes <- function(f, balls = c("red", "white", "red")) {
  with_boxes(function(A, B, ...) f(A, `colnames<-`(B, c("red", "white")), ...), balls)
}

labels_at <- function(result, time, ...) {
  nodes <- drawn(ggplot2::autoplot(result, ...))$data
  nodes$label[nodes$time == time]
}

test_that("the boxes hold the textbook's numbers", {
  expect_equal(labels_at(on_boxes(hmm_forward), 2), c("0.077", "0.1104", "0.0606"))
  expect_equal(labels_at(on_boxes(hmm_backward), 1), c("0.2451", "0.2622", "0.2277"))
  expect_equal(labels_at(on_boxes(hmm_viterbi), 3), c("0.00756", "0.01008", "0.0147"))
  expect_equal(labels_at(on_boxes(hmm_posterior), 1, digits = 2), c("0.19", "0.32", "0.49"))
  expect_equal(axis_labels(plot(on_boxes(hmm_forward)), "x"), c("1\nred", "2\nwhite", "3\nred"))
})

test_that("Viterbi's lines are the back-pointers and the best path", {
  lines <- layers_data(plot(on_boxes(hmm_viterbi)), "Segment")
  expect_equal(unname(split(lines[[1]]$from, lines[[1]]$time)), list(c(3, 3, 3), c(2, 2, 3)))
  expect_equal(lines[[2]], data.frame(time = 2:3, row = 3, from = 3))
})

test_that("a long sequence shows chosen times, and no underflow as zero", {
  long <- on_boxes(hmm_forward, rep(c("red", "white", NA), 1000))
  expect_equal(range(plot(long)$data$time), c(1, 8))
  expect_match(labels_at(long, 3000, times = 2998:3000), "e-6[0-9]{2}$")
  expect_error(plot(long, times = c(1, 3)), "consecutive", class = "hmmkit_error_argument")
})

test_that("one time, and an impossible sequence, draw", {
  expect_equal(labels_at(on_boxes(hmm_viterbi, "red"), 1), c("0.1", "0.16", "0.28"))
  impossible <- hmm_forward(matrix(1), cbind(a = 1, b = 0), 1, c("a", "b"))
  expect_equal(labels_at(impossible, 2), "0")
})
