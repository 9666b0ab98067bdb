test_that("boxes and balls gives the textbook's tables", {
  forward <- with_boxes(hmm_forward)
  expect_equal(forward$alpha[[2]], c("1" = 0.077, "2" = 0.1104, "3" = 0.0606))
  expect_equal(exp(forward$log_alpha), do.call(rbind, forward$alpha))
  backward <- with_boxes(hmm_backward)
  expect_near(backward$beta[c(1, 3)], c(0.2451, 0.2622, 0.2277, 1, 1, 1), 1e-14)
  paths <- with_boxes(hmm_enumerate)
  expect_equal(dim(paths), c(27, 4))
  expect_near(c(forward$prob, backward$prob, sum(paths$prob)), rep(0.130218, 3), 1e-14)
  viterbi <- with_boxes(hmm_viterbi)
  expect_equal(viterbi$path, factor(c(3, 3, 3), 1:3))
  expect_near(c(viterbi$prob, max(paths$prob)), c(0.0147, 0.0147), 1e-15)
  expect_near(viterbi$delta[2, ], c(0.028, 0.0504, 0.042), 1e-15)
  expect_near(t(viterbi$psi), c(0, 0, 0, 3, 3, 3, 2, 2, 3), 0)
  expect_near(with_boxes(hmm_posterior, c(1, 2, 1, 1, 2, 1, 2, 2))$gamma[4, 3], 0.4340691, 1e-7)
})

test_that("the tables agree with enumeration on random models with zeros", {
  set.seed(1)
  for (n in 1:3) {
    for (last in c(1, 2, 5)) {
      A <- random_rows(n, n, 0.3)
      B <- random_rows(n, 3, 0.3)
      pi <- random_rows(1, n, 0.3)[1, ]
      O <- replace(
        simulate(hmm_model(A, emit_categorical(B), pi), n = last)$y,
        seq_len(last) == 3,
        NA
      )
      every <- oracle_paths(pi, A, symbol_logs(B, O))
      total <- log_sum_exp(every$log_prob)
      expect_near(
        c(hmm_forward(A, B, pi, O)$loglik, hmm_backward(A, B, pi, O)$loglik),
        rep(total, 2),
        1e-12
      )
      expect_near(
        oracle_score(hmm_viterbi(A, B, pi, O)$path, pi, A, symbol_logs(B, O)),
        max(every$log_prob),
        1e-12
      )
      expect_near(sort(hmm_enumerate(A, B, pi, O)$prob), sort(exp(every$log_prob)), 1e-14)

      posterior <- hmm_posterior(A, B, pi, O)
      at <- function(t) factor(every$paths[, t], seq_len(n))
      xi <- function(t) tapply(exp(every$log_prob - total), list(at(t), at(t + 1)), sum)
      pairs <- lapply(seq_len(last - 1), xi)
      expect_near(posterior$gamma, oracle_states(pi, A, symbol_logs(B, O))$smoothed, 1e-12)
      expect_near(aperm(posterior$xi, c(2, 3, 1)), as.double(unlist(pairs)), 1e-12)
      expect_near(posterior$transitions, Reduce(`+`, pairs, 0 * A), 1e-12)
      expect_near(posterior$departures, rowSums(posterior$transitions), 1e-12)
      expect_near(posterior$visits, colSums(posterior$gamma), 1e-12)
    }
  }
})

test_that("a Baum-Welch iteration is the textbook's update", {
  O <- c(1, 2, 1, 1, 2, 1, 2, 2)
  posterior <- with_boxes(hmm_posterior, O)
  step <- with_boxes(hmm_baum_welch, O, max_iter = 1)
  expect_near(step$pi, posterior$gamma[1, ], 1e-12)
  expect_near(step$A, posterior$transitions / posterior$departures, 1e-12)
  expect_near(step$B, t(rowsum(posterior$gamma, O)) / posterior$visits, 1e-12)
  expect_near(
    step$trace,
    c(with_boxes(hmm_forward, O)$loglik, hmm_forward(step$A, step$B, step$pi, O)$loglik),
    1e-12
  )
  expect_equal(step[c("iterations", "converged")], list(iterations = 1, converged = FALSE))
  twice <- with_boxes(hmm_baum_welch, list(O, O), max_iter = 1)
  expect_near(twice[c("A", "loglik")], list(step$A, 2 * step$loglik), 1e-12)
  expect_gte(min(diff(with_boxes(hmm_baum_welch, O, max_iter = 50, tol = 0)$trace)), -1e-12)
})

test_that("every form of the input gives the same tables", {
  for (O in list(c(1, 2, 1), factor(c("R", "W", "R"), c("W", "R")), list(c("R", "W", "R")))) {
    expect_identical(with_boxes(hmm_forward, O), with_boxes(hmm_forward))
  }
  A <- rbind(x = c(y = 0.1, x = 0.9), y = c(0.8, 0.2))
  B <- rbind(y = c(0.1, 0.9), x = c(0.7, 0.3))
  colnames(B) <- c("\u7ea2", "\u767d")
  forward <- hmm_forward(A, B, c(y = 0.5, x = 0.5), colnames(B))
  expect_equal(forward$loglik, hmm_loglik(model_c(), 1:2))
  expect_named(forward$alpha[[1]], c("x", "y"))
})

test_that("ties go to the lowest state, even if rounding parts them", {
  viterbi <- hmm_viterbi(matrix(0.5, 2, 2), cbind(c(0.6, 0.4), c(0.4, 0.6)), c(0.4, 0.6), c(1, NA))
  expect_equal(as.integer(viterbi$path), c(1, 1))
})

test_that("mistakes are explained", {
  B <- cbind(a = c(1, 1), b = 0)
  for (f in c(
    hmm_forward,
    hmm_backward,
    hmm_viterbi,
    hmm_posterior,
    hmm_enumerate,
    hmm_baum_welch
  )) {
    expect_refusal(f(diag(2), B, pi, "a"), "model", "3.14159")
    expect_refusal(f(diag(2), B, O = "a"), "argument", "`pi` is missing")
    expect_refusal(f(t(two_state_moves), B, 1:0, "a"), "model", "`A`", "transposed")
    error <- expect_refusal(with_boxes(f, c("R", "w")), "data", "`O`", "Did you mean \"W\"?")
    expect_false(grepl("unknown =", conditionMessage(error)))
  }
  expect_identical(hmm_forward(diag(2), B, 1:0, c("a", "b"))$loglik, -Inf)
  for (f in c(hmm_viterbi, hmm_posterior, hmm_baum_welch)) {
    expect_refusal(f(two_state_moves, B, 1:0, c("a", "b", "a")), "impossible", "position 2")
  }
  expect_refusal(with_boxes(hmm_enumerate, rep(1, 13)), "memory", "3^13", "a million")
})
