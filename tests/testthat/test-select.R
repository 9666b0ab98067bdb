test_that("the true number of states is chosen, and every fit is kept", {
  y <- chain_data()$y
  choice <- hmm_select(y, n_states = 1:3)
  expect_identical(choice$best, choice$fits[["2"]])
  expect_equal(choice$table$BIC, unname(vapply(choice$fits, BIC, 1)))
  expect_identical(as.data.frame(choice)$df, c(2L, 7L, 14L))
  expect_output(print(choice), "Best by BIC: 2 states")
  expect_named(hmm_select(y, 1:2, criterion = "AIC")$fits, c("1", "2"))
})

test_that("a collapsed fit is not the best, and its warning says which it is", {
  y <- c(0, 0, 0, 0, 4.1, 5.3, 4.8, 6)
  expect_warning(choice <- hmm_select(y, n_states = 1:2), "With 2 states.*collapsed")
  expect_identical(choice$best, choice$fits[["1"]])
})
