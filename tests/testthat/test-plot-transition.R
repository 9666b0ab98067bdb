skip_if_not_installed("ggplot2", "3.4.0")

test_that("each possible move has an arrow from its state to the next, and a label", {
  transition <- rbind(c(0.9996, 0.0004, 0), c(0, 0.5, 0.5), c(0.25, 0, 0.75))
  plot <- drawn(plot(hmm_model(transition, emit_normal(1:3))))
  labels <- first_layer(plot, "Label")
  expect_equal(nrow(labels), 6)
  expect_equal(as.double(labels$label), transition[cbind(labels$from, labels$to)])
  nodes <- first_layer(plot, "Text")
  arrows <- first_layer(plot, "Path")
  nearest <- mapply(function(x, y) which.min((nodes$x - x)^2 + (nodes$y - y)^2), arrows$x, arrows$y)
  first <- !duplicated(arrows$piece)
  last <- !duplicated(arrows$piece, fromLast = TRUE)
  expect_equal(nearest[first], arrows$from[first])
  expect_equal(nearest[last], arrows$to[last])
})

test_that("many states give a map of the matrix, whether dense or sparse", {
  transition <- 0.7 * diag(12) + 0.3 * diag(12)[c(2:12, 1), ]
  cells <- drawn(plot(hmm_model(transition, emit_normal(1:12))))$data
  expect_equal(nrow(cells), 24)
  expect_equal(cells$probability, transition[cbind(cells$from, cells$to)])

  skip_if_not_installed("Matrix")
  n <- 3000
  cycle <- Matrix::sparseMatrix(c(1:n, 1:n), c(1:n, 2:n, 1), x = rep(c(0.7, 0.3), each = n))
  cells <- plot(hmm_model(cycle, emit_normal(1:n)))$data
  expect_equal(nrow(cells), 300)
  expect_equal(cells$probability, ifelse(cells$from == cells$to, 0.7, 0.3))
})
