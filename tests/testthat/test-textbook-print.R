test_that("the tables can be checked by hand", {
  shows <- function(f, text, ...) expect_match(printed(with_boxes(f, ...)), text, fixed = TRUE)
  shows(hmm_forward, " 2 W   0.077   0.1104   0.0606\n")
  shows(hmm_forward, "= 0.130218")
  shows(hmm_backward, " 1 R  0.2451  0.2622  0.2277\n")
  shows(hmm_viterbi, " 3 R 0.00756 0.01008  0.0147     2     2     3    3\n")
  shows(hmm_posterior, "departures 0.507534 0.737594 0.754873")
  shows(hmm_enumerate, "Best path: 3 3 3, with prob 0.0147")
  shows(hmm_baum_welch, "stopped after 2 iterations", max_iter = 2)
})

test_that("a probability that underflows is printed from its log", {
  for (f in c(hmm_forward, hmm_backward, hmm_viterbi)) {
    text <- printed(f(matrix(1), cbind(0.1, 0.9), 1, rep(1, 2000)))
    expect_match(text, "= 1e-2000 ", fixed = TRUE)
    expect_lt(nchar(text), 1500)
  }
  B <- rbind(c(1, 1e-200), c(1e-200, 1))
  posterior <- printed(hmm_posterior(diag(2), B, c(0.5, 0.5), c(1, 1)))
  expect_match(posterior, "visits +2 +2e-400.*2 +0 +1e-400")
  paths <- hmm_enumerate(diag(2), B, c(0.5, 0.5), c(1, 1))
  expect_match(printed(paths), "2  2 5e-401", fixed = TRUE)
  expect_match(printed(paths[4:3, ]), "2  2 5e-401\n  2  1      0", fixed = TRUE)
})

test_that("paths that have been altered print as a data frame", {
  paths <- with_boxes(hmm_enumerate)
  expect_identical(printed(paths[1:2]), printed(as.data.frame(paths)[1:2]))
})
