installed_library()
cluster <- parallel::makeCluster(2)
withr::defer(parallel::stopCluster(cluster))

# More rows than the starts are raced on, so that the workers have to finish the fit.
cluster_data <- function() {
  data <- simulate(normal_start(), 30, n = 1000, seed = 1)
  data$x <- sin(seq_len(30000))
  data$count <- rpois(30000, 3 * as.integer(data$state))
  data$symbol <- replace(sample(c("a", "b"), 30000, replace = TRUE), 29500, "rare")
  data$weight <- data$id %% 3 + 1
  data$late <- seq_len(30000) > 29300
  data
}
set.seed(1)
data <- cluster_data()
load_share <- function(worker, n_workers) data[data$id %% n_workers == worker - 1, ]
environment(load_share) <- list2env(list(data = data), parent = baseenv())

seeded_fit <- function(x, data, ...) {
  set.seed(1)
  hmm_fit(x, data, id = "id", ...)
}

test_that("from a start, a cluster gives the local fit", {
  for (method in c("auto", "em", "viterbi")) {
    fit <- function(data, ...) {
      seeded_fit(y ~ 1, data, start = normal_start(), method = method, max_iter = 12, ...)
    }
    local <- fit(data)
    for (remote in list(fit(data, cluster = cluster), fit(load_share, cluster = cluster))) {
      expect_equal(coef(remote), coef(local), tolerance = 1e-10)
      expect_equal(logLik(remote), logLik(local), tolerance = 1e-10)
    }
  }
})

test_that("automatic starts, covariates and weights work on a cluster", {
  fit <- function(data, ...) {
    families <- c("normal", "poisson", "categorical")
    seeded_fit(
      list(y ~ x, count ~ 1, symbol ~ 1),
      data,
      n_states = 2,
      n_starts = 4,
      family = families,
      transition = ~x,
      weights = "weight",
      ...
    )
  }
  local <- fit(data)
  expect_equal(coef(fit(data, cluster = cluster)), coef(local), tolerance = 1e-10)
  # Loaded data give another sample, so other starts climb to the same top.
  loaded <- fit(load_share, cluster = cluster)
  expect_equal(logLik(loaded), logLik(local), tolerance = 1e-10)
  expect_equal(logLik(hmm_fit(loaded, load_share, cluster = cluster)), logLik(local))
  expect_equal(hmm_fit(loaded, data, max_iter = 0)$loglik, local$loglik)
  expect_fit_error(vcov(loaded), "does not hold its data")
  expect_output(print(summary(loaded)), "does not hold its data")
})

test_that("a worker's error is passed on, and the workers keep nothing", {
  load <- function(worker, n_workers) if (worker == 2) stop("no such file") else 1:9
  environment(load) <- baseenv()
  expect_fit_error(hmm_fit(normal_start(), load, cluster = cluster), "worker 2.*no such file")
  kept <- parallel::clusterEvalQ(cluster, ls(asNamespace("hmmkit")$the))
  expect_identical(unlist(kept), character())
  expect_fit_error(hmm_fit(normal_start(), 1:9, cluster = 2), "`cluster`")
})

test_that("a worker that dies gives an error with the last good model", {
  doomed <- parallel::makeCluster(2)
  withr::defer(
    for (node in doomed) {
      close(node$con)
    }
  )
  parallel::clusterCall(
    doomed[1],
    eval,
    bquote({
      hmmkit <- loadNamespace("hmmkit", .(installed_library()))
      calls <- new.env()
      count <- function() if ((calls$n <- sum(calls$n, 1)) > 4) quit("no")
      trace("worker_expect", as.call(list(count)), print = FALSE, where = hmmkit)
      NULL
    }),
    globalenv()
  )
  error <- expect_error(
    seeded_fit(y ~ 1, data, start = normal_start(), method = "em", cluster = doomed),
    "worker",
    class = "hmmkit_error_cluster"
  )
  expected <- seeded_fit(y ~ 1, data, start = normal_start(), method = "em", max_iter = 3)
  expect_equal(coef(error$model), coef(expected), tolerance = 1e-10)
  expect_fit_error(seeded_fit(y ~ 1, data, n_states = 2, cluster = doomed[2]), "new cluster")
})

test_that("a worker may have no sequences, and an impossible row is found on any worker", {
  y <- data$y[1:200]
  expect_equal(
    coef(hmm_fit(normal_start(), y, cluster = cluster)),
    coef(hmm_fit(normal_start(), y))
  )
  never_b <- hmm_model(two_state_moves, emit_categorical(cbind(a = c(1, 1), b = 0)))
  pieces <- list(c("a", "a", "a"), c("a", "b", "a"))
  expect_fit_error(hmm_fit(never_b, pieces, cluster = cluster), "position 2 of sequence 2")
})

test_that("a worker may hold only sequences of weight zero", {
  fit <- function(...) {
    weights <- rep(0:1, c(20, 10))
    seeded_fit(y ~ 1, data, start = normal_start(), weights = weights, max_iter = 5, ...)
  }
  for (method in c("em", "viterbi")) {
    remote <- fit(method = method, cluster = cluster)
    expect_equal(coef(remote), coef(fit(method = method)), tolerance = 1e-10)
  }
})

test_that("workers' samples tell of a transition covariate that varies only late", {
  fit <- function(...) {
    seeded_fit(y ~ 1, ..., n_states = 2, n_starts = 4, transition = ~late)
  }
  expect_near(fit(load_share, cluster = cluster)$loglik, fit(data)$loglik, 1e-4)
})
