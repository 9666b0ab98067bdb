# One Baum-Welch update of the chain, and the state probabilities that weight the emissions.
plain_update <- function(model, logs) {
  states <- oracle_states(model$initial, model$transition, logs)
  n <- nrow(logs)
  ratio <- states$smoothed[-1, ] / states$predicted[-1, ]
  counts <- model$transition * crossprod(states$filtered[-n, ], ratio)
  list(chain = c(states$smoothed[1, ], counts / rowSums(counts)), weights = states$smoothed)
}

test_that("one iteration of plain EM is one Baum-Welch update", {
  y <- chain_data(200)$y
  average <- function(x, weights) colSums(weights * x) / colSums(weights)
  once <- function(emission, y, logs, update) {
    model <- hmm_model(two_state_moves, emission)
    fit <- hmm_fit(model, y, method = "em", max_iter = 1)
    plain <- plain_update(model, logs)
    expect_equal(unname(coef(fit)), c(plain$chain, update(plain$weights)), tolerance = 1e-10)
    expect_false(fit$converged)
    expect_identical(fit$iterations, 1L)
    expect_equal(fit$trace, c(hmm_loglik(model, y), hmm_loglik(fit)))
    expect_equal(fit$loglik, hmm_loglik(fit))
  }
  once(emit_normal(c(1, 3), 2), y, normal_logs(y, c(1, 3), c(2, 2)), function(weights) {
    c(average(y, weights), sqrt(average(y^2, weights) - average(y, weights)^2))
  })
  counts <- round(abs(y))
  logs <- outer(counts, c(1, 3), dpois, log = TRUE)
  once(emit_poisson(c(1, 3)), counts, logs, function(weights) average(counts, weights))
  symbols <- 1 + (y > 2)
  prob <- rbind(c(0.6, 0.4), c(0.3, 0.7))
  once(emit_categorical(prob), symbols, symbol_logs(prob, symbols), function(weights) {
    c(average(symbols == 1, weights), average(symbols == 2, weights))
  })
  pair <- cbind(y, rev(y), deparse.level = 0)
  logs <- normal_logs(y, c(1, 3), c(1, 1)) + dnorm(rev(y), log = TRUE)
  once(emit_mvnormal(cbind(c(1, 3), 0), list(diag(2), diag(2))), pair, logs, function(weights) {
    moments <- apply(weights, 2, function(w) unlist(cov.wt(pair, w, method = "ML")[2:1]))
    c(t(moments[-5, ]))
  })
})

test_that("max_iter = 0 returns the start, and tol = 0 runs every iteration", {
  y <- chain_data()$y
  fit <- hmm_fit(normal_start(), y, max_iter = 0)
  expect_identical(coef(fit), coef(normal_start()))
  expect_equal(fit$loglik, hmm_loglik(normal_start(), y))
  for (method in c("auto", "em", "viterbi")) {
    expect_identical(
      hmm_fit(normal_start(), y, max_iter = 60, tol = 0, method = method)$iterations,
      60L
    )
  }
})

test_that("a stationary fit is the true maximum, and not a plug-in", {
  y <- as.vector(discoveries)
  minus_loglik <- function(p) {
    leave <- plogis(p[1:2])
    moves <- rbind(c(1 - leave[1], leave[1]), c(leave[2], 1 - leave[2]))
    -oracle_loglik(rev(leave) / sum(leave), moves, outer(y, exp(p[3:4]), dpois, log = TRUE))
  }
  best <- optim(
    c(-3, -1.5, 0.9, 1.7),
    minus_loglik,
    method = "BFGS",
    control = list(reltol = 1e-12)
  )
  start <- hmm_model(two_state_moves, emit_poisson(c(2.5, 5.5)))
  for (method in c("auto", "em")) {
    fit <- hmm_fit(start, y, initial = "stationary", method = method)
    expect_equal(fit$loglik, -best$value, tolerance = 1e-8)
    expect_equal(c(fit$initial %*% fit$transition), unname(fit$initial))
  }
  expect_identical(fit_df(fit), 4L)
  expect_fit_error(hmm_fit(hmm_model(diag(2), start$emission), y, initial = "stationary"), "unique")
})

test_that("order, repeats and weights of sequences act as they should", {
  data <- chain_data(200)
  pieces <- unname(split(data$y, data$id))
  fit <- hmm_fit(normal_start(), pieces)
  expect_gt(min(diff(fit$trace)), -1e-10)
  expect_equal(coef(hmm_fit(normal_start(), rev(pieces))), coef(fit), tolerance = 1e-6)
  twice <- hmm_fit(normal_start(), c(pieces, pieces))
  expect_equal(coef(twice), coef(fit), tolerance = 1e-6)
  expect_equal(twice$loglik, 2 * fit$loglik)
  interleaved <- data[order(rep(1:20, 10)), ]
  expect_equal(hmm_fit(y ~ 1, interleaved, id = "id", start = normal_start())$loglik, fit$loglik)

  weights <- c(3, 0, rep(1, 8))
  weighted <- hmm_fit(normal_start(), pieces, weights = weights)
  repeated <- hmm_fit(normal_start(), rep(pieces, weights))
  expect_equal(logLik(weighted), logLik(repeated))
  expect_equal(vcov(weighted), vcov(repeated), tolerance = 1e-5)
})

test_that("known states give the counted estimates, and some of them the joint maximum", {
  data <- chain_data()
  fit <- hmm_fit(y ~ 1, data, known_states = "state")
  counts <- table(data$state[-500], data$state[-1])
  expect_equal(c(fit$transition), c(counts / rowSums(counts)))
  expect_equal(fit$emission$mean, c(tapply(data$y, data$state, mean)))

  known <- replace(c("low", "high")[data$state], runif(500) < 0.8, NA)
  fit <- hmm_fit(data$y, known_states = known)
  expect_lt(fit$emission$mean[["low"]], fit$emission$mean[["high"]])
  logs <- normal_logs(data$y, fit$emission$mean, fit$emission$sd)
  logs[which(outer(known, fit$states, "!="))] <- -Inf
  expect_equal(fit$loglik, oracle_loglik(fit$initial, fit$transition, logs))
  expect_maximum(fit)
})

test_that("pseudocounts are added to each possible transition and symbol", {
  states <- c(1, 1, 1, 2, 2, 1)
  fit <- hmm_fit(c("a", "a", "b", "b", "b", "a"), known_states = states, pseudocount = 0.5)
  expect_equal(unname(fit$transition), rbind(c(2.5, 1.5) / 4, c(1.5, 1.5) / 3))
  expect_equal(unname(fit$emission$prob), rbind(c(3.5, 1.5) / 5, c(0.5, 2.5) / 3))
  expect_equal(fit$loglik, hmm_loglik(fit))
})

test_that("Viterbi training ends at the estimates of its own best path", {
  y <- chain_data()$y
  fit <- hmm_fit(normal_start(), y, method = "viterbi")
  logs <- normal_logs(y, fit$emission$mean, fit$emission$sd)
  path <- oracle_viterbi(fit$initial, fit$transition, logs)$path
  expect_equal(fit$emission$mean, c(tapply(y, path, mean)), ignore_attr = TRUE)
  expect_equal(c(fit$transition), c(prop.table(table(path[-500], path[-1]), 1)))
})

test_that("small cases have their known answers", {
  fit <- hmm_fit(c(1, 2, 3, 6), n_states = 1, family = "poisson")
  expect_equal(unname(c(fit$emission$lambda, fit$loglik)), c(3, -7.880810), tolerance = 1e-7)
  fit <- hmm_fit(
    hmm_model(two_state_moves, emit_categorical(cbind(a = 1:0, b = 0:1))),
    c("a", "a", "a", "b")
  )
  expect_equal(unname(fit$transition), rbind(c(2, 1) / 3, two_state_moves[2, ]))
})

test_that("every container gives the same fit", {
  y <- round(10 * chain_data(200)$y)
  containers <- list(as.integer(y), ts(y), cbind(y), data.frame(y), list(y), as_tidy(data.frame(y)))
  seeded <- function(x) {
    set.seed(1)
    coef(hmm_fit(x, 2))
  }
  for (x in containers) {
    expect_identical(seeded(x), seeded(y))
  }
})

test_that("each start's outcome is shown, and the best sound one wins", {
  fit <- hmm_fit(c(rep(0, 6), round(chain_data(60, 3)$y, 1)), n_states = 3, n_starts = 60)
  starts <- fit$starts
  expect_identical(starts$start, 1:60)
  expect_true(any(starts$outcome == "collapsed" & starts$loglik > fit$loglik))
  expect_equal(fit$loglik, max(starts$loglik[starts$outcome != "collapsed"]))
  expect_identical(starts$loglik[starts$best], fit$loglik)
})

test_that("bad arguments are named", {
  y <- chain_data(50)$y
  expect_fit_error(hmm_fit(y), "`n_states` is missing")
  expect_fit_error(hmm_fit(y, n_states = 51), "only 50 rows")
  expect_fit_error(hmm_fit(y, 2, nstarts = 3), "Did you mean `n_starts`")
  expect_fit_error(hmm_fit(y, 2, method = "EM"), "`method`")
  expect_fit_error(hmm_fit(y, 2, initial = "steady"), "`initial`")
  expect_fit_error(hmm_fit(y, 2, transition = diag(2)), "hmm_model")
  expect_fit_error(hmm_fit(y, faithful, 2), "`x` is data")
  expect_fit_error(hmm_fit(function(...) y, n_states = 2), "`cluster`")
})

test_that("an interrupt stops a fit, and leaves its best model", {
  skip_on_os("windows")
  library <- installed_library()
  files <- vapply(c(script = 1, pid = 2, result = 3, log = 4), function(k) tempfile(), "")
  child <- bquote({
    library(hmmkit, lib.loc = .(library))
    publish <- function(x, path) {
      saveRDS(x, paste0(path, "~"))
      file.rename(paste0(path, "~"), path)
    }
    y <- rep(c(0, 3), each = 10, times = 1000) + sin(1:20000)
    start <- hmm_model(matrix(0.5, 2, 2), emit_normal(c(1, 2)))
    # The first update of the progress bar beyond zero shows that the engine is running.
    announce <- function(set) {
      if (set > 0 && !file.exists(.(files[["pid"]]))) publish(Sys.getpid(), .(files[["pid"]]))
    }
    trace("cli_progress_update", quote(announce(set)), print = FALSE, where = asNamespace("cli"))
    setTimeLimit(elapsed = 60)
    outcome <- tryCatch(
      hmm_fit(start, y, method = "em", tol = 0, max_iter = 1e6, progress = TRUE),
      interrupt = function(condition) "interrupted"
    )
    publish(list(outcome = outcome, fit = hmm_last_fit()), .(files[["result"]]))
  })
  writeLines(deparse(child), files[["script"]])
  rscript <- file.path(R.home("bin"), "Rscript")
  system2(
    rscript,
    shQuote(files[["script"]]),
    files[["log"]],
    files[["log"]],
    wait = FALSE,
    env = "R_TESTS="
  )
  await <- function(path) {
    for (attempt in 1:1200) {
      if (!file.exists(path)) Sys.sleep(0.05)
    }
    readRDS(path)
  }
  tools::pskill(await(files[["pid"]]), tools::SIGINT)
  result <- await(files[["result"]])
  expect_identical(result$outcome, "interrupted")
  expect_false(result$fit$converged)
  expect_gt(result$fit$loglik, result$fit$trace[1])
  expect_equal(hmm_loglik(result$fit), result$fit$loglik)
  expect_true(hmm_fit(result$fit)$converged)
})

test_that("a default fit leaves nothing for EM to gain", {
  for (seed in 1:20) {
    fit <- hmm_fit(normal_start(), chain_data(300, seed)$y)
    expect_lt(hmm_fit(fit, method = "em", tol = 0, max_iter = 30)$loglik - fit$loglik, 1e-7)
  }
})
