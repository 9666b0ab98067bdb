coin <- function(symbols) {
  hmm_model(two_state_moves, emit_categorical(`colnames<-`(model_c()$emission$prob, symbols)))
}

test_that("symbols are matched by label, and numbers by label or position", {
  expect_same <- function(model, y) expect_near(hmm_loglik(model, y), -2.433263, 1e-6)
  expect_same(model_c(), factor(c("a", "a", "b"), levels = c("b", "unused", "a")))
  expect_same(model_c(), c(1, 1, 2))
  expect_same(coin(NULL), c("1", "1", "2"))
  expect_same(coin(c(2, 1)), c(2L, 2L, 1L))
  expect_same(coin(c(2, 1)), factor(c(2, 2, 1)))
  expect_same(coin(c(0.3, 1e5)), c(0.1 + 0.2, 0.3, 100000))
  expect_same(coin(c(1e5, -1)), c("100000", "100000", "-1"))
  expect_same(coin(c(0, 1)), c(FALSE, FALSE, TRUE))
  expect_same(coin(c(TRUE, FALSE)), c(TRUE, TRUE, FALSE))
  expect_same(coin(c("\u7ea2", "\u767d")), c("\u7ea2", "\u7ea2", "\u767d"))
  expect_same(coin(c("\u00e9", "e")), c("\u00e9", iconv("\u00e9", "UTF-8", "latin1"), "e"))
})

test_that("blanks are missing, and unknown symbols are if asked", {
  for (y in list(c("a", "", "b"), addNA(factor(c("a", NA, "b"))), c(1, NaN, 2))) {
    expect_near(hmm_loglik(model_c(), y), -1.740116, 1e-6)
  }
  for (y in list(c("a", "c", "b"), factor(c("a", "c", "b")), c(1, 2.5, 2))) {
    expect_near(hmm_loglik(model_c(), y, unknown = "missing"), -1.740116, 1e-6)
  }
})

test_that("an unknown symbol is named, with a remedy", {
  refused <- function(y, ..., model = model_c()) expect_refusal(hmm_loglik(model, y), "data", ...)
  refused(c("a", "c"), "\"c\" at position 2", "\"a\" and \"b\"", "unknown = \"missing\"")
  refused(c("a", "B"), "Did you mean \"b\"?")
  refused("abba", "strsplit")
  refused(c(1, 0), "from 1 to 2")
  refused(1 + 1e-9, "1.000000001")
  refused("a", "column names", model = coin(NULL))
  refused("{stop()} %s", "\"{stop()} %s\"", "\"%d\" and \"{\"", model = coin(c("%d", "{")))
  refused("\xff", "position 1")
})
