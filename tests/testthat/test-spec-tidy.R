takes_short_cut <- function(model, data, id = NULL) {
  !is.null(if_tidy(model, data, id, NULL, "error", engine_loglik))
}

tidy_cases <- function() {
  set.seed(1)
  moves <- prop.table(matrix(runif(9), 3) + diag(3), 1)
  prob <- prop.table(matrix(runif(12), 3), 1)
  sigma <- lapply(1:3, function(k) crossprod(matrix(rnorm(15), 5)))
  emissions <- list(
    emit_categorical(prob),
    emit_categorical(`colnames<-`(prob, c("A", "C", "G", "T"))),
    emit_normal(1:3, c(1, 2, 0.5)),
    emit_poisson(c(1, 5, 20)),
    emit_poisson(c(1, 5, 2000)),
    emit_gamma(shape = 1:3, rate = 3:1),
    emit_t(df = 3:5, location = 1:3, scale = 1),
    emit_mvnormal(matrix(rnorm(9), 3), sigma)
  )
  lapply(emissions, function(emission) {
    model <- hmm_model(moves, emission, c(0.2, 0.3, 0.5))
    drawn <- simulate(model, n = 1000)[-(1:2)]
    data <- if (ncol(drawn) > 1) unname(as.matrix(drawn)) else drawn[[1]]
    if (is.factor(data) && is.null(colnames(emission$prob))) {
      data <- as.integer(data)
    }
    data[c(1, 500)] <- NA
    list(model = model, data = data)
  })
}

test_that("the short cut gives the general spec's results to the bit", {
  for (case in tidy_cases()) {
    expect_true(takes_short_cut(case$model, case$data))
    for (verb in list(hmm_loglik, hmm_filter, hmm_smooth, hmm_decode)) {
      general <- verb(case$model, case$data, id = rep("one", NROW(case$data)))
      expect_identical(verb(case$model, case$data), general)
      id <- rep(c(-2, 1, 1.5), c(1, 299, 700))
      expect_identical(verb(case$model, case$data, id), verb(case$model, case$data, paste(id)))
    }
  }
})

test_that("the short cut leaves whatever needs matching or explaining", {
  numbered <- hmm_model(
    two_state_moves,
    emit_categorical(cbind("2" = c(0.7, 0.1), "1" = c(0.3, 0.9)))
  )
  expect_false(takes_short_cut(numbered, 1:2))
  expect_false(takes_short_cut(model_c(), factor(c("a", "b"), c("b", "a"))))
  expect_false(takes_short_cut(model_g(), c(1, Inf)))
  expect_false(takes_short_cut(model_g(), as.Date("2020-01-01")))
  expect_false(takes_short_cut(model_g(), cbind(1:2, 3:4)))
  expect_false(takes_short_cut(model_g(), numeric()))
  counts <- hmm_model(two_state_moves, emit_poisson(1:2))
  expect_false(takes_short_cut(counts, c(1, 2.5)))
  expect_false(takes_short_cut(counts, c(1, -1)))
  expect_false(takes_short_cut(hmm_model(two_state_moves, emit_poisson(1:2, zero_mass = 0.1)), 0:3))
  expect_false(takes_short_cut(replace(model_g(), "format_version", 2L), 1))
  expect_false(takes_short_cut(replace(model_g(), "initial", list(c("2" = 0.3, "1" = 0.7))), 1))
})

test_that("the short cut takes only ids that rise", {
  for (id in list(c(1L, 1L, 4L), c(-1, 0, 0.5), factor(c("a", "b", "b")))) {
    expect_true(takes_short_cut(model_g(), 1:3, id))
  }
  unsorted <- list(
    c(1, 2, 1),
    c(2, 2, 1),
    c(NA, 1L, 1L),
    c(1, 1, NaN),
    1:2,
    factor(c("", "a", "a"))
  )
  for (id in unsorted) {
    expect_false(takes_short_cut(model_g(), 1:3, id))
  }
})

test_that("a fit by the short cut is the general one to the bit", {
  for (case in tidy_cases()) {
    for (id in list(NULL, rep(1:2, each = 500))) {
      obs <- as_observations(case$data, id)
      expect_type(tidy_fit_spec(list(x = case$model, id = id), obs), "list")
      quick <- hmm_fit(case$model, case$data, id = id, max_iter = 4)
      general <- hmm_fit(case$model, case$data, id = id, max_iter = 4, n_starts = 1)
      general$settings$n_starts <- NULL
      expect_identical(quick, general)
    }
  }
})

test_that("a fit by the short cut explains bad numbers and collinear columns", {
  model <- model_g()
  model$emission$sd[1] <- -1
  expect_refusal(hmm_fit(model, c(1, 2, 3)), "model", "`sd`")
  plane <- hmm_model(two_state_moves, emit_mvnormal(diag(2), diag(2)))
  expect_refusal(hmm_fit(plane, cbind(1:9, 2 * (1:9))), "data", "collinear")
})
