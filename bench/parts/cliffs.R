# Other forms of the same job, each beside the plain form that it should cost little more than.

# The forward algorithm as people write it from the textbook.
plain_forward <- function(A, B, pi, O) {
  alpha <- list(pi * B[, O[1]])
  for (t in seq_along(O)[-1]) {
    alpha[[t]] <- drop(alpha[[t - 1]] %*% A) * B[, O[t]]
  }
  list(alpha = alpha, prob = sum(alpha[[length(O)]]))
}

cliff_inputs <- function(n = 1e6) {
  symbols <- new_job("categorical", 4, n, width = 4)
  bases <- c("A", "C", "G", "T")
  colnames(symbols$emission$prob) <- bases
  numbers <- new_job("normal", 3, n)
  id <- rep(seq_len(n / 100), each = 100)
  gaps <- sample(n, n / 10)
  c(textbook_inputs(), list(
    model = hmmkit_model(symbols), codes = symbols$y, doubles = as.double(symbols$y),
    labels = bases[symbols$y], factors = factor(bases[symbols$y], rev(bases)),
    frame = data.frame(y = symbols$y), frame_with_id = data.frame(y = symbols$y, id = id),
    pieces = split(symbols$y, id), id = id, label_id = paste0("s", id), factor_id = factor(id),
    interleaved_id = rep_len(unique(id), n), gappy = replace(symbols$y, gaps, NA),
    long_gap = replace(symbols$y, seq(n / 4, n / 2), NA), few = symbols$y[1:100],
    normal = hmmkit_model(numbers), values = numbers$y, gappy_values = replace(numbers$y, gaps, NA),
    rows = data.frame(y = numbers$y, x = stats::rnorm(n))[seq_len(n / 10), ],
    five_iterations = function(...) hmm_fit(..., method = "em", max_iter = 5, tol = 0)
  ))
}

# The first call of each group is its baseline.
cliff_groups <- list(
  alist(
    hmm_loglik(model, codes), hmm_loglik(model, doubles), hmm_loglik(model, labels),
    hmm_loglik(model, factors), hmm_loglik(model, frame), hmm_loglik(model, gappy),
    hmm_loglik(model, long_gap), hmm_loglik(model, codes, id = id),
    hmm_loglik(model, codes, id = label_id), hmm_loglik(model, codes, id = factor_id),
    hmm_loglik(model, codes, id = interleaved_id), hmm_loglik(model, frame_with_id, id = "id"),
    hmm_loglik(model, pieces), hmm_loglik(model, codes, id = id, by_sequence = TRUE)
  ),
  alist(
    hmm_smooth(model, codes), hmm_smooth(model, labels), hmm_smooth(model, gappy),
    hmm_smooth(model, codes, id = id), hmm_smooth(model, codes, id = interleaved_id),
    hmm_smooth(model, pieces)
  ),
  alist(
    hmm_decode(model, codes), hmm_decode(model, labels), hmm_decode(model, gappy),
    hmm_decode(model, long_gap), hmm_decode(model, codes, id = interleaved_id),
    hmm_decode(model, pieces)
  ),
  alist(
    five_iterations(model, codes), five_iterations(model, labels), five_iterations(model, gappy),
    five_iterations(model, codes, id = label_id), five_iterations(model, pieces)
  ),
  alist(hmm_loglik(normal, values), hmm_loglik(normal, gappy_values)),
  alist(
    five_iterations(y ~ 1, rows, n_states = 3, n_starts = 1),
    five_iterations(y ~ x, rows, n_states = 3, n_starts = 1),
    five_iterations(y ~ 1, rows, n_states = 3, n_starts = 1, transition = ~x),
    five_iterations(y ~ 1, rows, n_states = 3, n_starts = 1, ar = 1)
  ),
  alist(plain_forward(A, B, pi, O), hmm_forward(A, B, pi, O)),
  # Starting a thread would show as tens of microseconds.
  alist(hmm_loglik(model, few, threads = 1), hmm_loglik(model, few, threads = 2)),
  alist(hmm_smooth(model, few, threads = 1), hmm_smooth(model, few, threads = 2))
)

bench_cliffs <- function() {
  set.seed(1)
  inputs <- cliff_inputs()
  table <- bind_rows(lapply(cliff_groups, function(calls) {
    times <- bind_rows(lapply(calls, time_call, inputs))
    data.frame(
      call = vapply(calls, as_code, ""), ms = times$ms,
      times_baseline = c(NA, times$ms[-1] / times$ms[1]), problem = times$problem
    )
  }))
  write_report("cliffs", "Cliffs", table, paste(
    "Each call is compared with the last baseline (a row with no ratio) above it. The data have",
    "1,000,000 steps, except `rows` (100,000), `few` (100) and `O` (8)."
  ))
  all(table$problem == "")
}
