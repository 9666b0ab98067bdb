test_that("a model gives back what it was given", {
  emission <- emit_poisson(c(1, 5))
  model <- hmm_model(two_state_moves, emission, c(0.3, 0.7))
  expect_s3_class(model, "hmmkit_model")
  expect_identical(model$transition, two_state_moves)
  expect_identical(model$emission, emission)
  expect_identical(model$initial, c(0.3, 0.7))
  expect_identical(hmm_model(two_state_moves, emission)$initial, c(0.5, 0.5))
})

test_that("named inputs are matched by name, and label the results", {
  model <- hmm_model(
    rbind(low = c(high = 0.1, low = 0.9), high = c(0.8, 0.2)),
    emit_normal(c(high = 3, low = 0)),
    c(high = 0.25, low = 0.75)
  )
  y <- c(0, 3, 2)
  expect_equal(hmm_loglik(model, y), oracle_loglik(c(0.75, 0.25), two_state_moves, logs_g(y)))
  expect_equal(colnames(hmm_smooth(model, y)), c("low", "high"))
  expect_equal(levels(hmm_decode(model, y)), c("low", "high"))
  expect_named(hmm_stationary(model), c("low", "high"))
  expect_refusal(
    hmm_model(model$transition, emit_normal(c(a = 0, b = 1))),
    "model",
    "\"a\"",
    "\"low\""
  )
})

test_that("tables and data frames of probabilities are taken", {
  counts <- table(from = c("x", "x", "y", "y"), to = c("x", "y", "y", "y"))
  for (transition in list(prop.table(counts, 1), as.data.frame.matrix(prop.table(counts, 1)))) {
    model <- hmm_model(transition, model_g()$emission, prop.table(table(c("y", "x", "y", "y"))))
    expected <- oracle_loglik(c(0.25, 0.75), rbind(c(0.5, 0.5), 0:1), logs_g(1:3))
    expect_equal(hmm_loglik(model, 1:3), expected)
  }
})

test_that("rounded probabilities are rescaled, and others refused", {
  emission <- model_g()$emission
  expect_message(model <- hmm_model(matrix(0.33, 3, 3), emit_normal(1:3)), class = "hmmkit_message")
  expect_equal(model$transition, matrix(1 / 3, 3, 3))
  expect_refusal(
    hmm_model(t(two_state_moves), emission),
    "model",
    "(0.9, 0.2) sums to 1.1",
    "transposed"
  )
  expect_refusal(hmm_model(rbind(1:0, c(1.1, -0.1)), emission), "model", "[2, 2] is -0.1")
  expect_refusal(hmm_model(rbind(1:0, c(NA, 1)), emission), "model", "[2, 1] is NA")
  expect_refusal(hmm_model(matrix(1 / 3, 2, 3), emission), "model", "square")
  expect_refusal(hmm_model(diag(3), emission), "model", "2 states", "has 3")
  expect_refusal(hmm_model(diag(2), emission, c(0.5, 0.6)), "model", "`initial`", "1.1")
  expect_refusal(hmm_model(diag(2), emission, "Stationary"), "argument", "\"stationary\"")
  expect_refusal(hmm_model(diag(2), diag(2)), "argument", "emit_categorical")
})

test_that("a sound edit takes effect, and an unsound one is explained", {
  model <- model_g()
  model$emission$mean <- c(3, 0)
  expect_equal(
    hmm_loglik(model, 1:3),
    oracle_loglik(c(0.5, 0.5), two_state_moves, logs_g(1:3)[, 2:1])
  )
  model$emission$sd[2] <- -1
  expect_refusal(hmm_loglik(model, 1), "model", "`sd`", "-1")
  expect_refusal(hmm_model(two_state_moves, model$emission), "model", "`sd`", "-1")
  model <- model_g()
  model$transition[1, 1] <- 0.5
  expect_refusal(hmm_smooth(model, 1), "model", "Row 1", "0.6")
})

test_that("a model prints its parts, and a tiny probability is not shown as zero", {
  model <- hmm_model(rbind(a = c(1, 1e-30), b = c(0, 1)), list(n = emit_poisson(c(2, 7))))
  expect_match(printed(model), "a 1.0000  <1e-4\n   b      0 1.0000", fixed = TRUE)
  expect_match(printed(model), "Emission of n: poisson\n  lambda\na      2", fixed = TRUE)
  for (case in family_cases()) {
    expect_match(printed(case$emission), sub("_", " ", case$emission$family))
  }
})
