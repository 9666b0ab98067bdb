test_that("an error comes from the user's own call", {
  called <- function(expr) conditionCall(tryCatch(expr, hmmkit_error = identity))
  expect_identical(called(hmm_decode(model_c(), "z")), quote(hmm_decode(model_c(), "z")))
  expect_identical(called(simulate(model_c())), quote(simulate(model_c())))
  expect_identical(called(hmm_model(diag(2), emit_normal(0, -1))), quote(emit_normal(0, -1)))
})

test_that("a misspelt argument is an error", {
  expect_refusal(hmm_loglik(model_g(), 1, thread = 1), "argument", "Did you mean `threads`?")
  expect_refusal(hmm_loglik(model_g(), 1, by_seq = TRUE), "argument", "Did you mean `by_sequence`?")
  expect_refusal(hmm_decode(model_g(), 1, method = "viterby"), "argument", "mean \"viterbi\"?")
  expect_refusal(hmm_smooth(model_g(), 1, NULL, 2), "argument", "too many")
})
